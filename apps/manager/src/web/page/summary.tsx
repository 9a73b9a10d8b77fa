import type { VNode } from "preact";
import { counted } from "../../view/words.ts";
import type { Cause, Concern, FleetView } from "../model.ts";
import { Command, Prose } from "./command.tsx";
import { Bar, CardHead, number, Opener, State, tones, total } from "./parts.tsx";
import { choosing, hrefWith } from "./route.ts";

export function Summary({ hosts, providers }: FleetView): VNode {
  return (
    <section id="summary" class="card" aria-label="Hosts by state">
      <div class="figures">
        <a href={hrefWith({ list: "hosts", q: "", page: 1 })}>
          <span>Hosts</span>
          <strong>{number(total(hosts))}</strong>
          <span class="muted">on {counted(providers.length, "provider")}</span>
        </a>
        {tones.map(({ tone, meaning }) => (
          <a key={tone} {...choosing(`is:${tone}`)} class={hosts[tone] === 0 ? "zero" : ""}>
            <State tone={tone} />
            <strong>{number(hosts[tone])}</strong>
            <span class="muted">{meaning}</span>
          </a>
        ))}
      </div>
      <Bar tally={hosts} />
    </section>
  );
}

function CauseItem({ message, command, hosts, about }: Cause & { readonly about: string }): VNode {
  const several = hosts && hosts.shown.length > 1;
  return (
    <li class="cause">
      <p>
        <Prose text={several ? `${hosts.shown[0]}: ${message}` : message} about={about} />
      </p>
      {command && !message.includes(`\`${command}\``) && <Command key={command} text={command} />}
      {hosts && (
        <p class="names">
          {hosts.shown.map((host) => (
            <Opener key={host} to={{ host }} name={host} />
          ))}
          {hosts.more > 0 && <span>and {number(hosts.more)} more</span>}
        </p>
      )}
    </li>
  );
}

function Heading({ tone, title, link }: Concern): VNode {
  const heading = <State tone={tone === "ready" ? "unknown" : tone} text={title} />;
  if (!link) return heading;
  const isList = "list" in link;
  const showList = (): void => document.getElementById("lists")?.scrollIntoView();
  return (
    <a
      class="jump"
      href={hrefWith(isList ? { ...link, page: 1 } : link)}
      data-name={title}
      onClick={isList ? showList : undefined}
    >
      {heading}
    </a>
  );
}

function ConcernItem(concern: Concern): VNode {
  const { id, causes, lines, more = 0 } = concern;
  return (
    <li class="concern">
      <h3>
        <Heading {...concern} />
      </h3>
      <ul>
        {causes.map((cause) => (
          <CauseItem key={cause.id} {...cause} about={cause.hosts?.shown[0] ?? id} />
        ))}
      </ul>
      {[...new Set(lines)].map((line) => (
        <pre key={line}>{line}</pre>
      ))}
      {more > 0 && <p class="muted">and {number(more)} more</p>}
    </li>
  );
}

export function Concerns({ concerns }: FleetView): VNode {
  return (
    <section id="concerns" class="card" aria-label="Needs attention">
      {concerns.length === 0 ? (
        <p class="calm">
          <State tone="ready" text="Nothing needs a person." />
        </p>
      ) : (
        <>
          <CardHead title="Needs attention" count={concerns.length} />
          <ul>
            {concerns.map((concern) => (
              <ConcernItem key={concern.id} {...concern} />
            ))}
          </ul>
        </>
      )}
    </section>
  );
}
