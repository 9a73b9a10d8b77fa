import type { ComponentChildren, VNode } from "preact";
import type { Page } from "../model.ts";
import { number } from "./parts.tsx";
import { hrefWith } from "./route.ts";

export interface Column<R> {
  readonly title: string;
  /** `name` is the row's heading. It and `words` wrap, and the others do not. */
  readonly as?: "name" | "words" | "mono";
  cell(row: R): ComponentChildren;
}

function Step({ label, to }: { readonly label: string; readonly to: number | false }): VNode {
  return (
    <a class="button" href={hrefWith(to ? { page: to } : {})} aria-disabled={!to}>
      {label}
    </a>
  );
}

function Pager({ count, page, pageSize, rows }: Page<unknown>): VNode {
  const first = (page - 1) * pageSize;
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">{`${number(first + 1)}–${number(first + rows.length)} of ${number(count)}`}</span>
      {count > pageSize && (
        <>
          <Step label="Previous" to={page > 1 && page - 1} />
          <Step label="Next" to={page * pageSize < count && page + 1} />
        </>
      )}
    </nav>
  );
}

interface TableProps<R> {
  readonly title: string;
  readonly found: Page<R>;
  readonly columns: readonly Column<R>[];
  keyOf(row: R): string;
}

export function Table<R>({ title, found, columns, keyOf }: TableProps<R>): VNode {
  const cellOf = (row: R, column: Column<R>): VNode =>
    column.as === "name" ? <th scope="row">{column.cell(row)}</th> : <td class={column.as}>{column.cell(row)}</td>;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: Keys have to scroll it, also where its rows have no links. */}
      <section class="scroller" tabIndex={0} aria-label={title}>
        <table>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column.title} scope="col">
                  {column.title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {found.rows.map((row) => (
              <tr key={keyOf(row)}>{columns.map((column) => cellOf(row, column))}</tr>
            ))}
          </tbody>
        </table>
      </section>
      <Pager {...found} />
    </>
  );
}
