import { render } from "preact";
import { App } from "./app.js";
import { Banner } from "./parts.js";
import { builtInTrust } from "./trust.js";

const place = document.getElementById("page") ?? document.body;

builtInTrust().then(
  (trust) => render(<App builtIn={trust} />, place),
  (error: Error) =>
    render(
      <main class="column">
        <Banner tone="open" headline="This page could not start" meaning={error.message} />
      </main>,
      place,
    ),
);
