// Prints the deployed code of Token.sol. The compiler takes seconds to load, so it has its own process.

import { readFileSync } from "node:fs";
import { stdout } from "node:process";
import solc from "solc";

const sources = { token: { content: readFileSync(`${import.meta.dirname}/Token.sol`, "utf8") } };
const outputSelection = { "*": { "*": ["evm.deployedBytecode.object"] } };
const settings = { viaIR: true, evmVersion: "cancun", optimizer: { enabled: true }, outputSelection };
const output = JSON.parse(solc.compile(JSON.stringify({ language: "Solidity", sources, settings })));
stdout.write(`0x${output.contracts.token.Token.evm.deployedBytecode.object}`);
