import type { VNode } from "preact";
import { counted } from "../../view/words.ts";
import type { FleetView, ListName, OrphanRow } from "../model.ts";
import { historyColumns, hostColumns, objectColumns, orphanColumns } from "./columns.tsx";
import { Prose } from "./command.tsx";
import type { Answer } from "./feed.ts";
import { number } from "./parts.tsx";
import { hrefWith, lists, narrowing, type Route } from "./route.ts";
import { Table } from "./table.tsx";

const titles: Readonly<Record<ListName, string>> = {
  hosts: "Hosts",
  objects: "Networking",
  orphans: "Orphans",
  history: "History",
};

/** The history is read only while it is on show, so it has no count. */
function countOf(list: ListName, { found, objects, orphans }: FleetView): number | undefined {
  return { hosts: found, objects, orphans, history: undefined }[list]?.count;
}

function Nothing({ list, answer }: { readonly list: ListName; readonly answer: Answer }): VNode {
  if (answer.route.q.trim() === "") return <p class="empty">There is nothing here yet.</p>;
  const elsewhere = lists.filter((other) => other !== list && countOf(other, answer.fleet) !== 0);
  return (
    <p class="empty names">
      Nothing here matches this search.
      {elsewhere.map((other) => (
        <a key={other} class="opener" href={hrefWith({ list: other, page: 1 })}>
          Look under {titles[other]}
        </a>
      ))}
    </p>
  );
}

function Found({ list, answer }: { readonly list: ListName; readonly answer: Answer }): VNode {
  const { fleet, history } = answer;
  const title = `Table: ${titles[list]}`;
  if (list === "history" && !history?.read) return <p class="empty">Loading</p>;
  if ((countOf(list, fleet) ?? history?.count) === 0) return <Nothing list={list} answer={answer} />;
  if (list === "history" && history)
    return <Table title={title} found={history} columns={historyColumns} keyOf={({ id }) => id} />;
  if (list === "hosts")
    return <Table title={title} found={fleet.found} columns={hostColumns} keyOf={({ name }) => name} />;
  if (list === "objects")
    return <Table title={title} found={fleet.objects} columns={objectColumns} keyOf={({ id }) => id} />;
  const keyOf = ({ provider, serverId }: OrphanRow): string => `${provider}/${serverId}`;
  return <Table title={title} found={fleet.orphans} columns={orphanColumns} keyOf={keyOf} />;
}

function notesOn(list: ListName, { fleet, history }: Answer): string[] {
  const { unnamedOrphans } = fleet;
  return [
    fleet.hint,
    list === "history" && history?.problem,
    list === "orphans" &&
      unnamedOrphans > 0 &&
      `A provider names its first thousand orphans, which leaves out ${counted(unnamedOrphans, "other")}.`,
  ].filter((note) => typeof note === "string");
}

interface ListsProps {
  readonly route: Route;
  readonly answer: Answer | undefined;
  search(q: string): void;
}

/** One search serves all the lists. It is there before the first answer, so that no key is lost. */
export function Lists({ route: { list, q }, answer, search }: ListsProps): VNode {
  return (
    <section id="lists" class="card" aria-label={titles[list]}>
      <div class="card-head">
        <nav class="tabs" aria-label="Lists">
          {lists.map((each) => (
            <a key={each} href={hrefWith({ list: each, page: 1 })} aria-current={each === list ? "page" : undefined}>
              {titles[each]} <b>{answer && countOf(each, answer.fleet)?.toLocaleString("en")}</b>
            </a>
          ))}
        </nav>
        <search>
          <input
            id="search"
            type="search"
            aria-label="Search"
            aria-keyshortcuts="/"
            placeholder="Name, address, label, provider:NAME, is:held"
            autocomplete="off"
            spellcheck={false}
            value={q}
            onInput={({ currentTarget }) => search(currentTarget.value)}
          />
          <kbd>/</kbd>
        </search>
      </div>
      <div class="notes" role="status">
        {answer &&
          notesOn(list, answer).map((note) => (
            <p key={note}>
              <Prose text={note} />
            </p>
          ))}
      </div>
      {list === "hosts" && (
        <nav class="chips" aria-label="Phases">
          {answer?.fleet.phases.map(([phase, count]) => (
            <a key={phase} {...narrowing(`phase:${phase}`)} data-name={phase}>
              {phase} <b>{number(count)}</b>
            </a>
          ))}
        </nav>
      )}
      <div id="found">{answer && <Found key={list} list={list} answer={answer} />}</div>
    </section>
  );
}
