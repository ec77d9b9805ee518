// The only two places where text becomes code or markup. The page's policy forbids any other.

declare const WORKER_SOURCE: string;

interface Policy {
  createHTML(html: string): string;
  createScriptURL(url: string): string;
}

declare global {
  interface Window {
    trustedTypes?: { createPolicy(name: string, rules: Policy): Policy };
  }
}

const unchanged: Policy = { createHTML: (html) => html, createScriptURL: (url) => url };
const policy = window.trustedTypes?.createPolicy("observation-roots", unchanged) ?? unchanged;
const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

export function newWorker(): Worker {
  return new Worker(policy.createScriptURL(workerUrl));
}

/** Only for an audit's sections, in which the core has escaped all text. */
export function showReport(element: Element, sections: string): void {
  element.innerHTML = policy.createHTML(sections);
}
