import type { Cloud } from "./cloud.ts";
import type { Machine, Project } from "./project.ts";
import { notFound } from "./refusal.ts";
import { type Labels, selectorOf } from "./selectors.ts";

export interface Visit {
  readonly cloud: Cloud;
  readonly project: Project;
  readonly query: URLSearchParams;
  readonly largestPage: number;
  /** The id in the path. */
  readonly id: number;
  readonly body: object;
}

export type Answer = readonly [status: number, body?: object];
export type Route = (visit: Visit) => Answer;

export const standardPage = 25;

export function page<Item extends { id: number; name?: string | null; labels?: Labels }>(
  visit: Visit,
  key: string,
  all: Item[],
  show: (item: Item) => object,
): Answer {
  const { query, largestPage } = visit;
  const named = query.has("name") ? all.filter(({ name }) => name === query.get("name")) : all;
  const selector = query.get("label_selector");
  const selects = selector && selectorOf(selector);
  const items = selects ? named.filter(({ labels = {} }) => selects(labels)) : named;
  const size = Math.min(Number(query.get("per_page") ?? standardPage), largestPage);
  const number = Number(query.get("page") ?? 1);
  const last = Math.max(1, Math.ceil(items.length / size));
  const pagination = {
    page: number,
    per_page: size,
    previous_page: number > 1 ? number - 1 : null,
    next_page: number < last ? number + 1 : null,
    last_page: last,
    total_entries: items.length,
  };
  return [200, { [key]: items.slice((number - 1) * size, number * size).map(show), meta: { pagination } }];
}

export function machineOf({ project }: Visit, id: unknown): Machine {
  return project.machines.get(Number(id)) ?? notFound("server");
}

export function idleMachine(visit: Visit, id: unknown): Machine {
  const machine = machineOf(visit, id);
  visit.cloud.requireIdle(machine);
  return machine;
}
