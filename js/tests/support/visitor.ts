// Someone who uses the page. Whatever they do, it must break no policy and call no stranger.

import { type Locator, type Page, expect } from "@playwright/test";
import axe from "axe-core";
import { test as base } from "./fixtures.js";

const LOOKS = [
  { name: "phone-dark", colorScheme: "dark", width: 320 },
  { name: "light", colorScheme: "light", width: 1000 },
] as const;

export class Visitor {
  readonly requests: string[] = [];
  readonly mishaps: string[] = [];

  constructor(readonly page: Page) {
    page.context().on("request", (request) => this.requests.push(`${request.method()} ${request.url()}`));
    page.on("pageerror", (error) => this.mishaps.push(error.message));
    page.on("dialog", (dialog) => this.mishaps.push(`a script ran: ${dialog.message()}`));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && this.mishaps.push(line.text()));
  }

  /** The requests that went to any server. */
  get calls(): string[] {
    return this.requests.filter((request) => / https?:/.test(request));
  }

  get trustBar(): Locator {
    return this.page.getByRole("complementary");
  }

  /** The view that is in sight, once its job has ended. */
  get result(): Locator {
    return this.page.locator("[data-done=true]:visible");
  }

  async press(name: string): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).last().click();
  }

  async choose(...files: string[]): Promise<void> {
    await this.page.getByLabel("Choose files").setInputFiles(files);
  }

  async paste(text: string): Promise<void> {
    await this.page.locator("textarea[name=text]").fill(text);
    await this.press("Check");
  }

  async drop(name: string, text: string): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(([name = "", text = ""]) => {
      const dropped = new DataTransfer();
      dropped.items.add(new File([text], name));
      return dropped;
    }, [name, text]);
    await this.page.dispatchEvent("main", "drop", { dataTransfer });
  }

  async audit(folder?: string): Promise<void> {
    await this.press("Audit");
    if (folder) await this.page.getByLabel("public folder").fill(folder);
    await this.press("Start the audit");
  }

  async useNodes(nodes: string): Promise<void> {
    await this.press("Change");
    await this.page.getByLabel("Solana node").fill(nodes);
    await this.press("Use these nodes");
    await expect(this.page.getByRole("dialog")).toBeHidden();
  }

  async reads(answer: string | RegExp): Promise<void> {
    await expect(this.result.getByRole("heading").first()).toHaveText(answer);
  }

  /** Holds what is on the screen to axe and to its width. With SCREENSHOTS set, it saves pictures there. */
  async looksAt(state: string): Promise<void> {
    await this.page.evaluate(axe.source);
    for (const { name, colorScheme, width } of LOOKS) {
      await this.page.setViewportSize({ width, height: 800 });
      await this.page.emulateMedia({ colorScheme });
      if (process.env.SCREENSHOTS) {
        await this.page.screenshot({ path: `${process.env.SCREENSHOTS}/${state}-${name}.png`, fullPage: true });
      }
      const { violations } = await this.page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)), `${state}, ${name}`).toEqual([]);
      expect(await this.page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"), `${state} fits`).toBe(0);
    }
  }
}

export const test = base.extend<{ visitor: Visitor }>({
  visitor: async ({ page }, use) => {
    const visitor = new Visitor(page);
    await use(visitor);
    expect(visitor.mishaps).toEqual([]);
    expect(visitor.calls.filter((call) => !call.includes(" http://127.0.0.1:"))).toEqual([]);
  },
});
