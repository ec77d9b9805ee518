// Whom the page trusts: a bar that is always in sight, and a dialog with the whole of it.

import type { JSX, Ref } from "preact";
import { useState } from "preact/hooks";
import { submitted } from "./parts.js";
import { useTrust } from "./settings.js";
import { type Trust, hostOf, isWebUrl, nameOf, trustIn, usable } from "./trust.js";
import { shortened } from "./words.js";

export function TrustBar(): JSX.Element {
  const { trust, openPanel } = useTrust();
  const { publisher, nodes, isReplaced } = trust;
  return (
    <aside class={isReplaced ? "trust replaced" : "trust"} aria-label="Whom this page trusts">
      <div class="column">
        <p>
          <span>
            Trusting{" "}
            <strong>
              <bdi>{shortened(nameOf(publisher), 40)}</bdi>
            </strong>{" "}
            <code>{publisher.fingerprint}</code>
            {isReplaced && ", your choice"}
          </span>
          <span>
            {publisher.publicCluster === "mainnet" ? "Solana" : <strong>Test chain</strong>}
            {nodes.length > 0 ? `, via ${nodes.map(hostOf).join(" and ")}` : ", no node chosen"}
          </span>
        </p>
        <button type="button" onClick={openPanel}>
          Change
        </button>
      </div>
    </aside>
  );
}

export function TrustPanel({ dialog, onClose }: { dialog: Ref<HTMLDialogElement>; onClose: () => void }): JSX.Element {
  const { trust, setTrust } = useTrust();
  const [problem, setProblem] = useState<string>();
  const change = async (changed: () => Promise<Trust>): Promise<void> => {
    try {
      setTrust(await changed());
      setProblem(undefined);
      onClose();
    } catch (error) {
      setProblem(`Nothing was changed: ${error instanceof Error ? error.message : error}`);
    }
  };
  const saveNodes = (event: SubmitEvent): void => {
    const field = submitted(event);
    void change(() => usable({ ...trust, nodes: nodesIn(field("nodes")), paymentNodes: paymentNodesIn(field("paymentNodes")) }));
  };
  const replace = (input: HTMLInputElement): void => {
    const [file] = input.files ?? [];
    if (file) void change(() => trustIn(file)).then(() => (input.value = ""));
  };
  const pairs = Object.entries(trust.paymentNodes).flatMap(([network, urls]) => [urls].flat().map((url) => `${network}=${url}`));
  return (
    <dialog ref={dialog} aria-labelledby="panel-title">
      <form key={trust} onSubmit={saveNodes}>
        <h2 id="panel-title">Whom this page trusts</h2>
        {problem && (
          <p class="notice wary" role="alert">
            {problem}
          </p>
        )}
        <label>
          Solana node
          <input name="nodes" defaultValue={trust.nodes.join(" ")} placeholder="https://" spellcheck={false} autocomplete="off" />
        </label>
        <p class="quiet">
          A node is a server that answers questions about Solana. It sees which record you ask about, and it could lie: name several,
          with spaces between, and all must agree. Solana’s own public node refuses web pages.
        </p>
        <details>
          <summary>Nodes of other chains, for payments</summary>
          <label>
            One on each line, as in eip155:8453=https://…
            <textarea name="paymentNodes" rows={2} defaultValue={pairs.join("\n")} spellcheck={false} />
          </label>
        </details>
        <p class="buttons">
          <button class="primary">Use these nodes</button>
          <button type="button" onClick={onClose}>
            Close
          </button>
        </p>
      </form>
      <h3>The publisher</h3>
      <p class="quiet">Anyone can choose any name. The short code changes with anything else here, so compare that.</p>
      <PublisherFacts />
      <label>
        To trust another publisher, choose its deployment file
        <input type="file" onChange={(event) => replace(event.currentTarget)} />
      </label>
    </dialog>
  );
}

function PublisherFacts(): JSX.Element {
  const { name, fingerprint, cluster, program, log, observers, memoSigners } = useTrust().trust.publisher;
  const term = ({ address, from, until }: (typeof observers)[number]): string =>
    [address, from && `from ${from}`, until && `until ${until}`].filter(Boolean).join(" ");
  const facts = {
    Name: [name],
    "Short code": [fingerprint],
    Chain: [cluster],
    Program: [program],
    ...(log && { Log: [log] }),
    "Signs records": observers.map(term),
    "Announces roots": memoSigners,
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(([fact, values]) => (
        <>
          <dt>{fact}</dt>
          <dd>{values.length === 0 ? "nobody" : values.map((value) => <code>{value}</code>)}</dd>
        </>
      ))}
    </dl>
  );
}

function nodesIn(text: string): string[] {
  const nodes = text.split(/\s+/).filter(Boolean);
  if (!nodes.every(isWebUrl)) throw new Error("a node’s address starts with https://");
  return nodes;
}

function paymentNodesIn(text: string): Record<string, string[]> {
  const nodes = new Map<string, string[]>();
  for (const line of text.split(/\s+/).filter(Boolean)) {
    const [, network, url = ""] = /^([^=/]+)=(.+)$/.exec(line) ?? [];
    if (!network || !isWebUrl(url)) throw new Error("a payment node is written as in eip155:8453=https://…");
    nodes.set(network, [...(nodes.get(network) ?? []), url]);
  }
  return Object.fromEntries(nodes);
}
