import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { AuditView } from "./audit.js";
import { CheckView, given } from "./check.js";
import { Consent } from "./consent.js";
import { FindView } from "./find.js";
import { TrustBar, TrustPanel } from "./panel.js";
import { type Place, usePlace } from "./place.js";
import { TrustContext, type TrustControl } from "./settings.js";
import type { Trust } from "./trust.js";

const VIEWS = { check: "Check", find: "Find", audit: "Audit" };

export function App({ builtIn }: { builtIn: Trust }): JSX.Element {
  const [trust, setTrust] = useState(builtIn);
  const [{ view, input, search, proposal }, go] = usePlace(builtIn.folder);
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      if (files.length === 0 || dialog.current?.open) return;
      event.preventDefault();
      go({ view: "check", input: given(files) });
    };
  });

  const control: TrustControl = {
    trust,
    setTrust,
    setFolder: (folder) => folder !== trust.folder && setTrust({ ...trust, folder }),
    openPanel: () => dialog.current?.showModal(),
  };
  return (
    <TrustContext.Provider value={control}>
      <TrustBar />
      <header class="column masthead">
        <h1>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M3 4l9 12 9-12M12 16v6M7.5 10 12 4" />
          </svg>
          observation-roots
        </h1>
        <nav aria-label="Tasks">
          {Object.entries(VIEWS).map(([name, label]) => (
            <button type="button" aria-current={view === name ? "page" : undefined} onClick={() => go({ view: name as Place["view"] })}>
              {label}
            </button>
          ))}
        </nav>
      </header>
      <main class="column">
        {proposal && <Consent key={proposal} proposal={proposal} onEnd={() => go({ proposal: undefined })} />}
        <div hidden={view !== "check"} tabIndex={-1}>
          <CheckView input={input} onInput={(input) => go({ input })} onSearch={(search) => go({ view: "find", search })} />
        </div>
        <div hidden={view !== "find"} tabIndex={-1}>
          <FindView search={search} onSearch={(search) => go({ search })} />
        </div>
        <div hidden={view !== "audit"} tabIndex={-1}>
          <AuditView />
        </div>
      </main>
      <Footer />
      <TrustPanel dialog={dialog} onClose={() => dialog.current?.close()} />
    </TrustContext.Provider>
  );
}

function Footer(): JSX.Element {
  return (
    <footer class="column">
      <section>
        <h2>Can you trust this page?</h2>
        <p>
          A copy that the publisher serves is only as honest as the publisher. When it matters, use a copy of your own, or one from
          someone you trust. The open-source observation-roots command writes one from the publisher’s deployment file:
        </p>
        <p>
          <code>observation-roots page --out verify.html</code> <code>--deployment deployment.json</code>
        </p>
      </section>
      <section>
        <h2>What leaves your device?</h2>
        <p>
          Your files are not uploaded, and nothing is stored or tracked. A node is sent the parts of a record that Solana needs in order
          to answer. A search or an audit downloads from the publisher’s folder.
        </p>
      </section>
    </footer>
  );
}
