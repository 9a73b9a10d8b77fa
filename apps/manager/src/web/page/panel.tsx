import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Detail, Target, Tone } from "../model.ts";
import { Prose } from "./command.tsx";
import type { Answer } from "./feed.ts";
import { Ago, FactList, Line, Opener, State } from "./parts.tsx";
import { panelOf, type Route } from "./route.ts";

const toneOfHealth: Readonly<Record<Target["health"], Tone>> = {
  healthy: "ready",
  unhealthy: "stalled",
  unknown: "unknown",
  withdrawn: "working",
};

function Section({ title, children }: { readonly title: string; readonly children: ComponentChildren }): VNode {
  return (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

interface BoxProps {
  readonly tone: Tone;
  readonly title: string;
  readonly text: string;
  readonly about: string;
}

function Box({ tone, title, text, about }: BoxProps): VNode {
  return (
    <div class={`verdict ${tone}`}>
      <h3>
        <State tone={tone} text={title} />
      </h3>
      <p>
        <Prose text={text} about={about} />
      </p>
    </div>
  );
}

function Targets({ targets }: { readonly targets: readonly Target[] }): VNode {
  return (
    <Section title="Targets">
      {targets.length === 0 && <p class="muted">It has none.</p>}
      <ul class="targets">
        {targets.map(({ host, where, health }) => (
          <li key={`${host}/${where}`}>
            {host ? <Opener to={{ host }} name={host} /> : <span class="muted">not a Host</span>}
            <span class="mono">{where}</span>
            <State tone={toneOfHealth[health]} text={health} />
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Story({ name, detail, now }: { readonly name: string; readonly detail: Detail; readonly now: number }): VNode {
  const { subtitle, tone, reason, message, drift, advice, targets, sections, timeline } = detail;
  return (
    <>
      <p class="muted">{subtitle}</p>
      <Box tone={tone} title={reason} text={message} about={name} />
      {drift && <Box tone="unknown" title="Drifted" text={drift} about={name} />}
      <Section title="What you can do">
        {advice.map((line) => (
          <p key={line} class="advice">
            <Prose text={line} about={name} />
          </p>
        ))}
      </Section>
      {targets && <Targets targets={targets} />}
      {sections.map(({ title, facts }) => (
        <Section key={title} title={title}>
          <FactList facts={facts} />
        </Section>
      ))}
      {timeline.length > 0 && (
        <Section title="Timeline">
          <ol class="timeline">
            {timeline.map((entry) => (
              <li key={`${entry.at}/${entry.reason}/${entry.message}`}>
                <Line left={<strong>{entry.reason}</strong>} right={<Ago at={entry.at} now={now} />} />
                <p>
                  <Prose text={entry.message} about={name} />
                </p>
              </li>
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}

function Body({ name, answer }: { readonly name: string; readonly answer: Answer | undefined }): VNode {
  if (!answer || panelOf(answer.route) !== name) return <p class="muted">Loading</p>;
  if (answer.detail) return <Story name={name} detail={answer.detail} now={answer.fleet.now} />;
  const history = { list: "history", q: name.split("/").at(-1), page: 1, host: "" } as const;
  return (
    <p class="muted">
      Nothing has this name. If it was removed, <Opener to={history} name="its history" /> says why.
    </p>
  );
}

interface PanelProps {
  readonly route: Route;
  readonly answer: Answer | undefined;
  /** The panel covers the page, so it has to show the page's notices itself. */
  readonly notices: ComponentChildren;
  close(): void;
}

export function Panel({ route, answer, notices, close }: PanelProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const pressedOutside = useRef(false);
  const name = panelOf(route);
  useLayoutEffect(() => {
    if (name) dialog.current?.showModal();
    else dialog.current?.close();
  }, [name]);
  // A drag between the panel and its backdrop ends in a click on the backdrop, so both of its ends have to be there.
  return (
    <dialog
      id="panel"
      ref={dialog}
      aria-labelledby="panel-name"
      onClose={({ currentTarget }) => currentTarget.open || close()}
      onPointerDown={({ target, currentTarget }) => {
        pressedOutside.current = target === currentTarget;
      }}
      onPointerUp={({ target, currentTarget }) => pressedOutside.current && target === currentTarget && close()}
    >
      <div class="panel-top">
        <div class="line">
          <h2 id="panel-name">{name}</h2>
          <button type="button" onClick={close}>
            Close
          </button>
        </div>
        {name && notices}
      </div>
      <div id="detail">{name && <Body key={name} name={name} answer={answer} />}</div>
    </dialog>
  );
}
