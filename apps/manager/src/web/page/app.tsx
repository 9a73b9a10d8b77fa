import type { VNode } from "preact";
import type { FleetView } from "../model.ts";
import type { Answer } from "./feed.ts";
import { Groups } from "./groups.tsx";
import { Lists } from "./lists.tsx";
import { Panel } from "./panel.tsx";
import { State } from "./parts.tsx";
import { panelOf, type Route } from "./route.ts";
import { Concerns, Summary } from "./summary.tsx";
import { ThemeButton } from "./theme.tsx";

export interface PageState {
  readonly route: Route;
  /** The newest, which may be for an earlier route. */
  readonly answer?: Answer;
  readonly silent: boolean;
  /** The answer is old, and a new one has only just been asked for. */
  readonly lapsed?: boolean;
  /** What had the focus when it left the page. */
  readonly departed?: string;
}

interface AppProps extends PageState {
  search(q: string): void;
  closePanel(): void;
  dismiss(): void;
}

function Source({ location, revision, healthy }: NonNullable<FleetView["source"]>): VNode {
  return (
    <>
      <span class="location" title={location}>
        {location}
      </span>
      {revision && <code title={`Revision in force: ${revision}`}>{revision.slice(0, 12)}</code>}
      {!healthy && <State tone="blocked" text="Not up to date" />}
    </>
  );
}

function Notices({ answer, silent, departed, dismiss }: AppProps): VNode {
  const age = answer ? `What you see is from ${answer.at.toLocaleTimeString()}, and may be out of date.` : "";
  return (
    <>
      {silent && (
        <p class="notice blocked" role="alert">
          The manager does not answer. {age}
        </p>
      )}
      {departed && (
        <p id="departed" class="notice unknown" tabIndex={-1} onBlur={dismiss}>
          {departed} is no longer shown here.
        </p>
      )}
    </>
  );
}

function Liveness({ answer, silent, lapsed }: PageState): VNode {
  if (silent) return <State tone="blocked" text="No answer" />;
  return answer && !lapsed ? <State tone="ready" text="Live" /> : <State tone="unknown" text="Connecting" />;
}

export function App(props: AppProps): VNode {
  const { route, answer, silent, lapsed, search, closePanel } = props;
  const fleet = answer?.fleet;
  return (
    <div class={silent || lapsed ? "stale" : ""}>
      <header>
        <div class="top">
          <h1>
            <img src="icon.svg" alt="" width="24" height="24" />
            Hostwright
          </h1>
          <p id="source">{fleet?.source && <Source {...fleet.source} />}</p>
          <p id="link" role="status">
            <Liveness {...props} />
          </p>
          <ThemeButton />
        </div>
        {!panelOf(route) && <Notices {...props} />}
      </header>
      <main>
        {fleet && <Summary {...fleet} />}
        <div class="column">
          {fleet && <Concerns {...fleet} />}
          <Lists route={route} answer={answer} search={search} />
        </div>
        {fleet && <Groups {...fleet} />}
      </main>
      <footer>
        Read-only. <kbd>/</kbd> search <kbd>j</kbd> <kbd>k</kbd> next and previous <kbd>Enter</kbd> open <kbd>Esc</kbd>{" "}
        close or clear
      </footer>
      <Panel route={route} answer={answer} notices={<Notices {...props} />} close={closePanel} />
    </div>
  );
}
