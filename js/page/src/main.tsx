import { type JSX, render } from "preact";
import { App } from "./app.js";
import { Banner } from "./parts.js";
import { builtInTrust } from "./trust.js";

function show(page: JSX.Element): void {
  const place = document.getElementById("page") ?? document.body;
  place.replaceChildren();
  render(page, place);
}

builtInTrust().then(
  (trust) => show(<App builtIn={trust} />),
  (error: Error) =>
    show(
      <main class="column">
        <Banner tone="open" headline="This page could not start" meaning={error.message} />
      </main>,
    ),
);
