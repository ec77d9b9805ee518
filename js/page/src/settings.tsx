// How the views read and change where the visitor is, and whom the page trusts.

import { type JSX, createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Way, folderOf } from "./place.js";
import { type Trust, hostOf, suggestedNode } from "./trust.js";

export interface Control extends Way {
  trust: Trust;
  setTrust: (trust: Trust) => void;
  /** Given a chain, the panel opens at the field for its node. */
  openPanel: (network?: string) => void;
}

export const PageContext = createContext<Control | undefined>(undefined);

export function usePage(): Control {
  const control = useContext(PageContext);
  if (!control) throw new Error("a view was drawn outside the page");
  return control;
}

export function FolderField({ isRequired }: { isRequired: boolean }): JSX.Element {
  const folder = folderOf(usePage().place);
  return (
    <label>
      The publisher’s public folder
      <input key={folder} name="folder" type="url" required={isRequired} defaultValue={folder} placeholder="https://" />
    </label>
  );
}

/** The address's field for a folder that was typed. People paste the address of the page that is in it. */
export function folderField(typed: string, { folder }: Trust): string | undefined {
  const named = typed.replace(/#.*/, "").replace(/[^/]*\.html$/, "");
  return named && named !== folder ? named : undefined;
}

/** A way on, for a result that a node could improve. */
export function NodeChoice({ onAgain }: { onAgain?: () => void }): JSX.Element {
  const { trust, setTrust, openPanel } = usePage();
  const node = suggestedNode(trust);
  return (
    <p class="buttons">
      {node && (
        <button type="button" class="primary" onClick={() => setTrust({ ...trust, nodes: [node] })}>
          Ask Solana through {hostOf(node)}
        </button>
      )}
      {onAgain && trust.nodes.length > 0 && (
        <button type="button" onClick={onAgain}>
          Try again
        </button>
      )}
      <button type="button" onClick={() => openPanel()}>
        {node || trust.nodes.length > 0 ? "Choose another node" : "Choose a node"}
      </button>
    </p>
  );
}
