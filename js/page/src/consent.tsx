// A link can ask for another publisher, node or folder. Only the visitor can grant that.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Proposal } from "./link.js";
import { useTrust } from "./settings.js";
import { hostOf, trustIn } from "./trust.js";

export function Consent({ proposal, onEnd }: { proposal: Proposal; onEnd: () => void }): JSX.Element {
  const { trust, setTrust } = useTrust();
  const [problem, setProblem] = useState<string>();
  const { deployment, node, folder } = proposal;
  const agree = async (): Promise<void> => {
    const base = deployment ? await trustIn({ url: deployment }) : trust;
    setTrust({ ...base, nodes: node ? [node] : base.nodes, folder: folder ?? base.folder });
    onEnd();
  };
  return (
    <section class="notice wary" aria-labelledby="consent-title">
      <h2 id="consent-title">This link asks to change whom you trust</h2>
      <ul>
        {deployment && (
          <li>
            Trust another publisher, described at <strong>{hostOf(deployment)}</strong>. Its records would then pass as genuine.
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
      {problem && <p role="alert">That did not work: {problem}</p>}
      <p class="buttons">
        <button type="button" class="primary" onClick={onEnd}>
          Keep my settings
        </button>
        <button type="button" onClick={() => agree().catch((error: Error) => setProblem(error.message))}>
          Agree to the change
        </button>
      </p>
    </section>
  );
}
