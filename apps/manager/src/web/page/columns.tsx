import type { VNode } from "preact";
import type { HistoryRow, HostRow, ObjectRow, OrphanRow, Row } from "../model.ts";
import { Opener, State } from "./parts.tsx";
import type { Column } from "./table.tsx";

function Reason({ held, drifted, tone, reason, message }: Row): VNode {
  return (
    <span title={message}>
      {held && <span class="badge blocked">held</span>}
      {drifted && <span class="badge">drifted</span>}
      {tone !== "ready" && reason}
    </span>
  );
}

const state: Column<Row> = { title: "State", cell: ({ tone }) => <State tone={tone} /> };
const reason: Column<Row> = { title: "Reason", cell: (row) => <Reason {...row} /> };
const provider: Column<{ readonly provider?: string }> = { title: "Provider", cell: (row) => row.provider };
const pool: Column<{ readonly pool?: string }> = { title: "Pool", cell: (row) => row.pool };
const address: Column<{ readonly address?: string }> = { title: "Address", as: "mono", cell: (row) => row.address };

export const hostColumns: readonly Column<HostRow>[] = [
  { title: "Name", as: "name", cell: ({ name }) => <Opener to={{ host: name }} name={name} /> },
  state,
  { title: "Phase", cell: ({ phase }) => phase },
  provider,
  pool,
  address,
  reason,
];

export const objectColumns: readonly Column<ObjectRow>[] = [
  { title: "Name", as: "name", cell: ({ id }) => <Opener to={{ object: id }} name={id} /> },
  state,
  provider,
  address,
  { title: "Has", cell: ({ extent }) => extent },
  reason,
];

export const orphanColumns: readonly Column<OrphanRow>[] = [
  { title: "Was", as: "name", cell: ({ name }) => name },
  provider,
  pool,
  { title: "Server", as: "mono", cell: ({ serverId }) => serverId },
];

function Happened({ action, reason, serverId }: HistoryRow): VNode {
  return (
    <>
      <strong>{action}</strong> {serverId && <span class="mono muted">{serverId}</span>}
      <p>{reason}</p>
    </>
  );
}

function Change({ revision, actor }: HistoryRow): VNode {
  return (
    <>
      {revision && <code title={revision}>{revision.slice(0, 12)}</code>}
      <p>{actor}</p>
    </>
  );
}

export const historyColumns: readonly Column<HistoryRow>[] = [
  { title: "Time (UTC)", cell: ({ at }) => new Date(at).toISOString().slice(0, 19).replace("T", " ") },
  { title: "Name", as: "name", cell: ({ name, link }) => (link ? <Opener to={link} name={name} /> : name) },
  { title: "Was", as: "words", cell: (row) => <Happened {...row} /> },
  { title: "Change", as: "words", cell: (row) => <Change {...row} /> },
];
