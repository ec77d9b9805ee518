// Whom the page trusts: a bar that is always in sight, and a dialog with the whole of it.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { submitted } from "./parts.js";
import { usePage } from "./settings.js";
import { type Trust, hostOf, isWebUrl, trustIn, usable } from "./trust.js";
import { shortened } from "./words.js";

export function TrustBar(): JSX.Element {
  const { trust, openPanel } = usePage();
  const { publisher, nodes, isReplaced } = trust;
  return (
    <aside class={isReplaced ? "trust replaced" : "trust"} aria-label="Whom this page trusts">
      <div class="column">
        <p>
          <span>
            Trusting{" "}
            <strong>
              <bdi>{shortened(publisher.title, 56)}</bdi>
            </strong>{" "}
            <code>{publisher.fingerprint}</code>
            {isReplaced && ", your choice"}
          </span>
          <span>
            {publisher.publicCluster === "mainnet" ? "Solana" : <strong>Test chain</strong>}
            {nodes.length > 0 ? `, via ${nodes.map(hostOf).join(" and ")}` : ", no node chosen"}
          </span>
        </p>
        <button type="button" onClick={() => openPanel()}>
          Change
        </button>
      </div>
    </aside>
  );
}

/** It is made anew each time that it opens, so it always shows what is in use. */
export function TrustPanel({ builtIn, network, onClose }: { builtIn: Trust; network?: string; onClose: () => void }): JSX.Element {
  const { trust, setTrust } = usePage();
  const [problem, setProblem] = useState<{ text: string }>();
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => {
    dialog.current?.showModal();
    if (network) dialog.current?.querySelector("textarea")?.focus();
  }, []);
  useLayoutEffect(() => dialog.current?.querySelector("[role=alert]")?.scrollIntoView({ block: "center" }), [problem]);
  const change = async (changed: () => Promise<Trust>): Promise<void> => {
    try {
      const next = await changed();
      close();
      setTrust(next);
    } catch (error) {
      setProblem({ text: `Nothing was changed: ${error instanceof Error ? error.message : error}` });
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
    <dialog ref={dialog} aria-labelledby="panel-title" onClose={onClose}>
      <form onSubmit={saveNodes}>
        <h2 id="panel-title">Whom this page trusts</h2>
        {problem && (
          <p class="notice wary" role="alert">
            {problem.text}
          </p>
        )}
        <label>
          Solana node
          <input name="nodes" defaultValue={trust.nodes.join(" ")} placeholder="https://" spellcheck={false} autocomplete="off" autocapitalize="none" />
        </label>
        <p class="quiet">
          A node is a server that answers questions about Solana. It sees which record you ask about, and it could lie: name several,
          with spaces between, and all must agree. Solana’s own public node refuses web pages.
        </p>
        <details open={network !== undefined}>
          <summary>Nodes of other chains, for payments</summary>
          <label>
            One on each line, as in eip155:8453=https://…
            <textarea name="paymentNodes" rows={2} defaultValue={[...pairs, ...(network ? [`${network}=`] : [])].join("\n")} spellcheck={false} autocapitalize="none" />
          </label>
        </details>
        <p class="buttons">
          <button class="primary">Use these nodes</button>
          <button type="button" onClick={() => change(async () => builtIn)}>
            Reset all
          </button>
          <button type="button" onClick={close}>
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
  const { name, fingerprint, cluster, program, log, observers, memoSigners } = usePage().trust.publisher;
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

function wordsIn(text: string): string[] {
  return text.split(/[\s,;]+/).filter(Boolean);
}

/** People leave the scheme out. */
function nodeAt(typed: string): string {
  const scheme = /^(127\.0\.0\.1|localhost)\b/.test(typed) ? "http" : "https";
  const url = typed.includes("://") ? typed : `${scheme}://${typed}`;
  if (!isWebUrl(url)) throw new Error("a node’s address starts with https://");
  return url;
}

function nodesIn(text: string): string[] {
  return wordsIn(text).map(nodeAt);
}

function paymentNodesIn(text: string): Record<string, string[]> {
  const nodes = new Map<string, string[]>();
  for (const line of wordsIn(text.replace(/=[ \t]+/g, "="))) {
    const [, network, url] = /^([^=/]+)=(.+)$/.exec(line) ?? [];
    if (!network || !url) throw new Error("a payment node is written as in eip155:8453=https://…");
    nodes.set(network, [...(nodes.get(network) ?? []), nodeAt(url)]);
  }
  return Object.fromEntries(nodes);
}
