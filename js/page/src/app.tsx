import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Answer } from "./answer.js";
import { AuditView } from "./audit.js";
import { Box, callOf } from "./box.js";
import { recordInSight } from "./cards.js";
import { Consent } from "./consent.js";
import { dropped, refusalOf } from "./files.js";
import { isDamaged } from "./link.js";
import { TrustBar, TrustPanel } from "./panel.js";
import { Banner, Outcome } from "./parts.js";
import { type Place, useWay } from "./place.js";
import { type Control, PageContext, usePage } from "./settings.js";
import type { Trust } from "./trust.js";

export function App({ builtIn }: { builtIn: Trust }): JSX.Element {
  const way = useWay(builtIn);
  const { place, go, amend } = way;
  const [panel, setPanel] = useState<{ network?: string }>();
  const isAudit = place.fields.audit !== undefined;
  // Each tab leads back to what it showed last.
  const lastOf = useRef(new Map<boolean, Place>()).current.set(isAudit, place);
  const openTab = (ofAudit: boolean): void => {
    const last = lastOf.get(ofAudit);
    const isResumed = ofAudit !== isAudit && last?.settings === place.settings;
    go(isResumed ? { ...last, before: place } : { fields: ofAudit ? { audit: "" } : {} });
  };
  useEffect(() => {
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = async (event) => {
      if (!event.dataTransfer?.files.length || panel) return;
      event.preventDefault();
      go({ given: { check: { earlier: recordInSight.file, files: await dropped(event.dataTransfer) } } });
    };
  });

  const { trust } = place.settings;
  const setTrust = (changed: Trust): void => {
    if (changed === builtIn) return go({ settings: { trust: builtIn } });
    if (changed.publisher !== trust.publisher) return go({ settings: { trust: changed }, given: place.given });
    place.settings.trust = changed;
    amend({});
  };
  const control: Control = { ...way, trust, setTrust, openPanel: (network) => setPanel({ network }) };
  return (
    <PageContext.Provider value={control}>
      <TrustBar />
      <header class="column masthead">
        <h1>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M3 4l9 12 9-12M12 16v6M7.5 10 12 4" />
          </svg>
          observation-roots
        </h1>
        <nav aria-label="Tasks">
          {[false, true].map((ofAudit) => (
            <button type="button" aria-current={ofAudit === isAudit ? "page" : undefined} onClick={() => openTab(ofAudit)}>
              {ofAudit ? "Audit" : "Check"}
            </button>
          ))}
        </nav>
      </header>
      <main class="column">
        {place.proposal && <Consent key={place.proposal} proposal={place.proposal} />}
        <View key={place.notes} />
      </main>
      <Footer />
      {panel && <TrustPanel builtIn={builtIn} network={panel.network} onClose={() => setPanel(undefined)} />}
    </PageContext.Provider>
  );
}

/** One entry of the history. It takes the focus, the scroll position and the tab's title. */
function View(): JSX.Element {
  const { place, go } = usePage();
  const region = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const view = region.current as HTMLDivElement;
    const retitle = (): void => void (document.title = `${view.querySelector("h2")?.textContent ?? "Checking…"} · observation-roots`);
    const keepFocus = (): unknown => document.activeElement === document.body && view.focus({ preventScroll: true });
    const changes = new MutationObserver(() => (retitle(), keepFocus()));
    changes.observe(view, { childList: true, characterData: true, subtree: true });
    retitle();
    if (place.before || place.notes.scroll !== undefined) keepFocus();
    scrollTo(0, place.notes.scroll ?? 0);
    return () => changes.disconnect();
  }, []);

  const call = callOf(place);
  const refusal = isDamaged(place.fields) ? "This link is damaged: a web address in it cannot be read." : call && "check" in call && refusalOf(call.check.files);
  const content = (): JSX.Element | null => {
    if (refusal) {
      return (
        <Outcome back="Check another" onBack={() => go({})} isDone>
          <Banner tone="open" headline="Nothing was checked" meaning={refusal} />
        </Outcome>
      );
    }
    if (place.fields.audit !== undefined) return <AuditView />;
    // What a link searches for waits until it is known whose folder is meant.
    if (place.proposal && !place.given && call) return null;
    return call ? <Answer call={call} /> : <Box />;
  };
  return (
    <div class="view" ref={region} tabIndex={-1}>
      {content()}
    </div>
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
