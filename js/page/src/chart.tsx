// A history's days as stacked bars, with the withheld records on top.

import type { JSX } from "preact";
import type { Listing, Verdict } from "./protocol.js";
import { VERDICTS, longDate } from "./words.js";

const DAY_MS = 86_400_000;

export function DayChart({ days }: Pick<Listing, "days">): JSX.Element | null {
  const [first, last] = [days[0], days.at(-1)];
  if (!first || !last) return null;
  const bars = days.map(({ day, verdicts, withheld }) => {
    const counts = (Object.keys(VERDICTS) as Verdict[]).map((verdict) => ({ ...VERDICTS[verdict], count: verdicts[verdict] ?? 0 }));
    let height = 0;
    const parts = [...counts, { style: "withheld", label: "Withheld", count: withheld }].filter(({ count }) => count > 0).map((part) => ({ ...part, top: (height += part.count) }));
    const words = `${longDate(day)}: ${parts.map(({ count, label }) => `${count} ${label.toLowerCase()}`).join(", ") || "none"}`;
    return { place: (Date.parse(day) - Date.parse(first.day)) / DAY_MS, parts, height, words };
  });
  const highest = bars.reduce((one, other) => (other.height > one.height ? other : one));
  if (highest.height === 0) return null;
  return (
    <figure class="chart">
      <svg viewBox={`0 0 ${(bars.at(-1)?.place ?? 0) + 1} ${highest.height}`} preserveAspectRatio="none" role="img" aria-label={`Purchases by day. The most were on ${highest.words}`}>
        {bars.map(({ place, parts, words }) => (
          <g>
            <title>{words}</title>
            {parts.map(({ style, count, top }) => (
              <rect class={style} x={place + 0.1} y={highest.height - top} width={0.8} height={count} />
            ))}
          </g>
        ))}
      </svg>
      <figcaption>
        <span>{longDate(first.day)}</span>
        <span>{last !== first && longDate(last.day)}</span>
      </figcaption>
    </figure>
  );
}
