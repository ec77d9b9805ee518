/** The one place from which the server fetches files. */
export class PublicFolder {
  /** It may hold a credential, so it is never shown. */
  readonly url: URL;
  /** The origin and the path, ending in a slash. */
  readonly prefix: string;

  /** Takes the URL of the folder or of its index. */
  constructor(text: string) {
    if (!/^https?:/.test(text) || !URL.canParse(text)) {
      throw new Error("the public folder must be a URL; `observation-roots serve` gives a local folder one");
    }
    this.url = new URL(text);
    this.prefix = `${this.url.origin}${this.url.pathname.replace(/\/[^/]*\.json$|\/$/, "")}/`;
  }

  holds(text: string): boolean {
    if (!URL.canParse(text)) return false;
    const { origin, pathname } = new URL(text);
    // Some hosts decode these before they resolve `..`, which could lead out of the folder.
    return `${origin}${pathname}`.startsWith(this.prefix) && !/%2f|%5c|\.\.;/i.test(pathname);
  }
}
