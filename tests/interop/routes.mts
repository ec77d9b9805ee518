// Prints what the npm package, the MCP tools, the page and a plain simulation say of a record.
//
//   tsx routes.mts SITE DEPLOYMENT RECORD FEE_PAYER

import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { chromium } from "@playwright/test";
import * as kit from "@solana/kit";
import { callerArguments, find, verify } from "observation-roots";

const [site = "", deploymentFile = "", recordFile = "", feePayer = ""] = process.argv.slice(2);
const record = readFileSync(recordFile, "utf8");
const { id }: { id: string } = JSON.parse(record);
const options = { deployment: readFileSync(deploymentFile), nodes: site };

async function askTools(): Promise<unknown[]> {
  const client = new Client({ name: "tests", version: "1" });
  const args = ["js/mcp/dist/main.js", "--deployment", deploymentFile, "--in", site, "--url", site];
  await client.connect(new StdioClientTransport({ command: "node", args }));
  const answers = [
    await client.callTool({ name: "verify_record", arguments: { record } }),
    await client.callTool({ name: "find_purchase", arguments: { query: id } }),
  ];
  await client.close();
  return answers.map(({ structuredContent }) => (structuredContent as { status: string }).status);
}

async function askPage(): Promise<string> {
  const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  await page.goto(site);
  await page.getByLabel("Paste a record").fill(record);
  await page.getByRole("button", { name: "Check", exact: true }).last().click();
  const heading = await page.locator("[data-done=true]:visible").getByRole("heading").first().innerText();
  await browser.close();
  return heading;
}

/** Gives the program's error, if there is one. */
async function simulate(): Promise<string> {
  const { program, account, verifyData } = await callerArguments(record, { deployment: options.deployment });
  const accounts = [{ address: kit.address(account), role: kit.AccountRole.READONLY }];
  const lifetime = { blockhash: kit.blockhash("1".repeat(32)), lastValidBlockHeight: 0n };
  const transaction = kit.pipe(
    kit.createTransactionMessage({ version: 0 }),
    (message) => kit.setTransactionMessageFeePayer(kit.address(feePayer), message),
    (message) => kit.setTransactionMessageLifetimeUsingBlockhash(lifetime, message),
    (message) => kit.appendTransactionMessageInstruction({ programAddress: kit.address(program), accounts, data: verifyData }, message),
    kit.compileTransaction,
    kit.getBase64EncodedWireTransaction,
  );
  const { value } = await kit.createSolanaRpc(site).simulateTransaction(transaction, { encoding: "base64", replaceRecentBlockhash: true }).send();
  return JSON.stringify(value.err, (_, part: unknown) => (typeof part === "bigint" ? Number(part) : part));
}

const ofPackage = [await verify(record, options), await find(id, { ...options, in: site })].map(({ status }) => status);
console.log(JSON.stringify({ statuses: [...ofPackage, ...(await askTools())], page: await askPage(), simulation: await simulate() }));
