// How the views read and change whom the page trusts.

import { type JSX, createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Trust, hostOf, suggestedNode } from "./trust.js";

export interface TrustControl {
  trust: Trust;
  setTrust: (trust: Trust) => void;
  setFolder: (folder: string) => void;
  openPanel: () => void;
}

export const TrustContext = createContext<TrustControl | undefined>(undefined);

export function useTrust(): TrustControl {
  const control = useContext(TrustContext);
  if (!control) throw new Error("a view was drawn outside the page");
  return control;
}

export function FolderField(): JSX.Element {
  const { folder } = useTrust().trust;
  return (
    <label>
      The publisher’s public folder
      <input key={folder} name="folder" type="url" required defaultValue={folder} placeholder="https://" />
    </label>
  );
}

/** A way on, for a result that a node could improve. */
export function NodeChoice(): JSX.Element {
  const { trust, setTrust, openPanel } = useTrust();
  const node = suggestedNode(trust);
  return (
    <p class="buttons">
      {node && (
        <button type="button" class="primary" onClick={() => setTrust({ ...trust, nodes: [node] })}>
          Ask Solana through {hostOf(node)}
        </button>
      )}
      <button type="button" onClick={openPanel}>
        {node || trust.nodes.length > 0 ? "Choose another node" : "Choose a node"}
      </button>
    </p>
  );
}
