// A publisher with a record in each state, in a sandbox or on the validator that the environment names.

import { copyFileSync, cpSync, rmSync } from "node:fs";
import { Shell } from "./shell.js";

const NODE = process.env.TEST_VALIDATOR_URL;
const PUBLISHER = "--deployment acme.json -k payer.json";

export const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>"\'><b>bold</b>\u202e\u001b[2J';
export const DAYS = [6, 5, 4, 1].map(daysAgo) as [string, string, string, string];

export const LARGE_DAY = 1_500;
export const SHOPPER = `0x${"1".repeat(40)}`;
const BASE_USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";

export function shopTransaction(number: number): string {
  return `0x${String(number).padStart(64, "a")}`;
}

function daysAgo(days: number): string {
  return new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
}

export function idOf(day: string, sequence: number, kind = "obs"): string {
  return `${kind}_${day}_${String(sequence).padStart(6, "0")}`;
}

function fileOf(folder: string, day: string, sequence: number, kind = "obs"): string {
  return `${folder}/${day}/${idOf(day, sequence, kind)}.json`;
}

/** Each day has two deliveries, a failure whose seller has been told, one that is withheld, and markup. */
function rows(day: string, tag: string): string {
  const answers: [string, number][] = [
    ["weather.example/forecast", 200],
    ["news.example/headlines", 200],
    ["news.example/archive", 503],
    ["maps.example/geocode?city=Oslo", 500],
    ["markup.example/<i>x</i>", 200],
  ];
  const row = ([url, status]: [string, number], n: number): string =>
    JSON.stringify({
      time: `${day}T09:0${n}:00Z`,
      url: `https://${url}`,
      seller: url.split("/")[0],
      payment: {
        network: "demo:made-up",
        transaction: `${tag}-${day}-${n}`,
        payer: n === 4 ? MARKUP : "acme-agent",
        payTo: n === 4 ? MARKUP : `seller-${n}`,
        asset: "demo-dollar",
        amount: "25000",
        decimals: 6,
        assetSymbol: n === 4 ? "<u>USD</u>" : "DEMO",
      },
      response: { status, body: n === 3 ? MARKUP : "ok" },
    });
  return answers.map(row).join("\n");
}

export class World extends Shell {
  /** Where `serve` has the public folder, and where it has that of the log of documents. */
  url = "";
  documentsUrl = "";
  /** A node of the publisher's cluster. */
  node = "";
  private shop?: Promise<string>;
  private largeDay?: Promise<string>;

  readonly files = {
    delivered: fileOf("public", DAYS[0], 1),
    notDelivered: fileOf("public", DAYS[0], 3),
    markup: fileOf("public", DAYS[0], 5),
    pending: fileOf("work", DAYS[3], 16),
    /** The publisher's own key signed it, for a second history that was never anchored. */
    rival: fileOf("rival", DAYS[0], 1),
    stranger: fileOf("stranger", DAYS[0], 1),
    altered: "altered.json",
    document: fileOf("documents/public", DAYS[0], 1, "doc"),
    proof: fileOf("documents/public", DAYS[0], 1, "doc").replace(".json", ".proof.json"),
  };

  async create(): Promise<void> {
    if (NODE) copyFileSync(process.env.TEST_VALIDATOR_PAYER ?? "", this.path("payer.json"));
    else await this.run("keygen --solana --out payer.json");
    const observer = await this.run("keygen");
    await this.run(`init -u ${NODE ?? "sandbox:chain"} -k payer.json --observer ${observer} --out acme.json --send`);
    await this.publishRecords();
    await this.signOtherRecords();
    await this.publishDocuments();
    this.url = await this.serve("public --deployment acme.json");
    this.documentsUrl = await this.serve("documents/public --deployment reviews.json");
    this.node = NODE ?? this.url;
  }

  /** Serves a copy of the public folder in which a day is dropped and a record is altered. */
  async serveTampered(): Promise<string> {
    cpSync(this.path("public"), this.path("tampered"), { recursive: true });
    const index = JSON.parse(this.read("public/index.json"));
    const isKept = (entry: { day: string }): boolean => entry.day !== DAYS[2];
    this.write("tampered/index.json", JSON.stringify({ ...index, days: index.days.filter(isKept), records: index.records.filter(isKept) }));
    rmSync(this.path(`tampered/${DAYS[2]}`), { recursive: true });
    this.write(this.files.notDelivered.replace("public", "tampered"), this.read(this.files.altered));
    return this.serve("tampered --deployment acme.json");
  }

  /** Publishes the first day once more, in a log of its own, and retracts a record of which a copy was `saved`. */
  async publishRetraction(id: string, reason: string): Promise<{ url: string; deployment: string; saved: string }> {
    const deployment = "second-thoughts.json";
    const options = `--dir second-thoughts/work --deployment ${deployment} -k payer.json`;
    const observer = JSON.parse(this.read("acme.json")).observers[0].address;
    await this.run(`log create second-thoughts --observer ${observer} --out ${deployment} ${PUBLISHER} --send`);
    await this.build(DAYS[0], "--dir second-thoughts/work", { deployment });
    await this.run(`anchor ${options} --send`);
    const saved = this.read(`second-thoughts/work/${DAYS[0]}/${id}.json`);
    this.write("second-thoughts/public/notified.json", this.read("public/notified.json"));
    await this.run(`publish --out second-thoughts/public ${options}`);
    await this.run(`retract ${id} ${options} --send --reason`, reason);
    await this.run(`publish --out second-thoughts/public ${options}`);
    return { url: await this.serve(`second-thoughts/public --deployment ${deployment}`), deployment, saved };
  }

  /** Publishes a log of three days, on each of which shop.example fails 20 of 80 calls, all withheld. Its payments are on Base. */
  publishShop(): Promise<string> {
    return (this.shop ??= this.publishShopOnce());
  }

  private async publishShopOnce(): Promise<string> {
    const options = "--dir shop/work --deployment shop.json -k payer.json";
    await this.run(`log create shop --observer ${JSON.parse(this.read("acme.json")).observers[0].address} --out shop.json ${PUBLISHER} --send`);
    for (const [number, day] of DAYS.slice(0, 3).entries()) {
      const row = (_: unknown, n: number): string => {
        const payment = { network: "eip155:8453", transaction: shopTransaction(80 * number + n), payer: SHOPPER, payTo: `0x${"2".repeat(40)}`, asset: BASE_USDC, amount: "1000" };
        return JSON.stringify({ time: `${day}T09:00:00Z`, url: "https://shop.example/a_b", payment, response: { status: n % 4 === 3 ? 500 : 200, body: "ok" } });
      };
      this.write(`shop-${day}.jsonl`, Array.from({ length: 80 }, row).join("\n"));
      await this.run(`build shop-${day}.jsonl --day ${day} --observer-key observer.key --observer-id did:web:acme.example#1 ${options}`);
    }
    await this.run(`anchor ${options} --send`);
    await this.run(`publish --out shop/public ${options}`);
    return this.serve("shop/public --deployment shop.json");
  }

  /** Publishes a log of one packed day, which is large enough for the page to call in helpers. */
  publishLargeDay(): Promise<string> {
    return (this.largeDay ??= this.publishLargeDayOnce());
  }

  private async publishLargeDayOnce(): Promise<string> {
    const options = "--dir large/work --deployment large.json -k payer.json";
    await this.run(`log create large --observer ${JSON.parse(this.read("acme.json")).observers[0].address} --out large.json ${PUBLISHER} --send`);
    const row = (_: unknown, n: number): string => {
      const payment = { network: "demo:made-up", transaction: `large-${n}`, payer: "acme-agent", payTo: "seller", asset: "demo-dollar", amount: "1", decimals: 6, assetSymbol: "DEMO" };
      return JSON.stringify({ time: `${DAYS[0]}T09:00:00Z`, url: `https://large-${n % 100}.example/`, payment, response: { status: 200, body: "ok" } });
    };
    this.write("large.jsonl", Array.from({ length: LARGE_DAY }, row).join("\n"));
    await this.run(`build large.jsonl --day ${DAYS[0]} --packed --observer-key observer.key --observer-id did:web:acme.example#1 ${options}`);
    await this.run(`anchor ${options} --send`);
    await this.run(`publish --out large/public ${options}`);
    return this.serve("large/public --deployment large.json");
  }

  private async publishRecords(): Promise<void> {
    await this.build(DAYS[0], "--dir work");
    await this.build(DAYS[1], "--dir work --packed");
    await this.build(DAYS[2], "--dir work");
    await this.run(`anchor --dir work ${PUBLISHER} --send`);
    this.write("public/notified.json", JSON.stringify({ sellers: [{ seller: "news.example", notifiedAt: DAYS[3] }] }));
    await this.run(`publish --dir work --out public ${PUBLISHER}`);
    await this.build(DAYS[3], "--dir work");
    this.write(this.files.altered, this.read(this.files.notDelivered).replace('"NOT_DELIVERED"', '"DELIVERED"').replaceAll(": 503", ": 200"));
  }

  private async signOtherRecords(): Promise<void> {
    await this.build(DAYS[0], "--dir rival", { tag: "rival" });
    const address = await this.run("keygen --out stranger.key");
    this.write("stranger.json", JSON.stringify({ ...JSON.parse(this.read("acme.json")), name: "stranger", observers: [{ address }] }));
    await this.build(DAYS[0], "--dir stranger", { tag: "stranger", key: "stranger.key", deployment: "stranger.json" });
  }

  private async publishDocuments(): Promise<void> {
    await this.run(`log create reviews --kind documents --out reviews.json ${PUBLISHER} --send`);
    this.write("reviews.jsonl", '{"seller": "news.example", "stars": 4}\n{"seller": "maps.example", "stars": 1}\n');
    const options = "--dir documents/work --deployment reviews.json -k payer.json";
    await this.run(`build reviews.jsonl --day ${DAYS[0]} ${options}`);
    await this.run(`anchor ${options} --send`);
    await this.run(`publish --out documents/public ${options}`);
  }

  private async build(day: string, more: string, { tag = "payment", key = "observer.key", deployment = "acme.json" } = {}): Promise<void> {
    const input = `input/${tag}-${day}.jsonl`;
    this.write(input, rows(day, tag));
    await this.run(`build ${input} --day ${day} ${more} --observer-key ${key} --observer-id did:web:acme.example#1 --deployment ${deployment}`);
  }
}
