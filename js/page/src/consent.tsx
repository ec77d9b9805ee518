// A link can ask for another publisher, node or folder. Only the visitor can grant that.

import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Proposal } from "./link.js";
import { Working } from "./parts.js";
import { usePage } from "./settings.js";
import { hostOf, trustIn } from "./trust.js";

/** A click that was meant for an earlier notice must not land on this one. */
const MILLISECONDS_TO_READ = 1_000;

export function Consent({ proposal }: { proposal: Proposal }): JSX.Element {
  const { trust, place, go, amend } = usePage();
  const [problem, setProblem] = useState<string>();
  const { deployment, node, in: folder } = proposal;
  const [stage, setStage] = useState<"new" | "open" | "loading">("new");
  const isShown = useRef(true);
  useEffect(() => {
    setTimeout(() => setStage("open"), MILLISECONDS_TO_READ);
    return () => {
      isShown.current = false;
    };
  }, []);
  const agree = async (): Promise<void> => {
    setStage("loading");
    const base = deployment ? await trustIn({ url: deployment }).finally(() => setStage("open")) : trust;
    // The link's host chooses how long this takes, and the visitor may have refused meanwhile.
    if (!isShown.current) return;
    const settings = { trust: { ...base, nodes: node ? [node] : base.nodes, folder: folder ?? base.folder } };
    go({ fields: { ...place.fields, node: undefined }, given: place.given, isTyped: false, settings });
  };
  const refuse = (): void => amend({ proposal: undefined, fields: { ...place.fields, deployment: undefined, node: undefined, in: folder ? undefined : place.fields.in } });
  return (
    <section class="notice wary" aria-labelledby="consent-title">
      <h2 id="consent-title">This link asks to change whom you trust</h2>
      <ul>
        {deployment && (
          <li>
            Trust another publisher, described at <strong>{hostOf(deployment)}</strong>. Its records would then pass as genuine, and
            its own nodes and folder would be asked.
          </li>
        )}
        {node && (
          <li>
            Ask Solana through <strong>{hostOf(node)}</strong>. A dishonest node can make a false record look anchored.
          </li>
        )}
        {folder && (
          <li>
            Search the folder at <strong>{hostOf(folder)}</strong>. A dishonest folder can leave records out.
          </li>
        )}
      </ul>
      <p>Nothing has been changed. Agree only if you trust whoever sent you the link.</p>
      {stage === "loading" && <Working>Fetching the deployment file…</Working>}
      {problem && <p role="alert">That did not work: {problem}</p>}
      <p class="buttons">
        <button type="button" class="primary" onClick={refuse}>
          Keep my settings
        </button>
        <button type="button" disabled={stage !== "open"} onClick={() => agree().catch((error: Error) => setProblem(error.message))}>
          Agree to the change
        </button>
      </p>
    </section>
  );
}
