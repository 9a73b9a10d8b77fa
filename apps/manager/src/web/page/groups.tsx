import type { VNode } from "preact";
import { counted } from "../../view/words.ts";
import type { FleetView, PoolCard, ProviderCard, Verdict } from "../model.ts";
import { Ago, Bar, CardHead, FactList, Line, number, State, total } from "./parts.tsx";
import { choosing } from "./route.ts";

function Trouble({ tone, reason, message }: Verdict): VNode {
  return (
    <span title={message}>
      <State tone={tone} text={reason} />
    </span>
  );
}

interface GaugeProps {
  readonly label: string;
  readonly value: number;
  readonly max: number;
  /** It warns when little is left. */
  readonly scarce?: boolean;
}

function Gauge({ label, value, max, scarce }: GaugeProps): VNode {
  const limits = scarce && { low: max * 0.2, high: max * 0.4, optimum: max };
  return (
    <div class="gauge">
      <span>{label}</span>
      <meter {...limits} max={max} value={value} aria-label={label} />
      <span>{`${number(value)} / ${number(max)}`}</span>
    </div>
  );
}

function Provider({ now, ...provider }: ProviderCard & { readonly now: number }): VNode {
  const { name, type, tone, hosts, leads, listedAt, budgets } = provider;
  const listed =
    listedAt === undefined ? (
      "not listed yet"
    ) : (
      <>
        listed <Ago at={listedAt} now={now} />
      </>
    );
  const whenWell = leads ? listed : "with another manager";
  // A vendor may limit each kind of request apart. The tightest limits are the ones that matter.
  const tightest = budgets.toSorted((a, b) => a.remaining / a.perHour - b.remaining / b.perHour).slice(0, 2);
  return (
    <a {...choosing(`provider:${name}`)} class="group" data-name={name}>
      <Line left={<strong>{name}</strong>} right={counted(total(hosts), "host")} />
      <Bar tally={hosts} />
      <div class="muted">
        <Line left={type} right={tone === "ready" ? whenWell : <Trouble {...provider} />} />
      </div>
      {tightest.map(({ bucket, remaining, perHour }) => (
        <Gauge
          key={bucket}
          label={`${bucket || "request"} budget`}
          value={Math.max(0, remaining)}
          max={perHour}
          scarce
        />
      ))}
    </a>
  );
}

function Pool(pool: PoolCard): VNode {
  const { name, tone, message, hosts, members, ready, updated, wanted } = pool;
  return (
    <a {...choosing(`pool:${name}`)} class="group" data-name={name}>
      <Line left={<strong>{name}</strong>} right={`${number(ready)} of ${number(wanted)} ready`} />
      <Bar tally={hosts} />
      {updated < members && <Gauge label="up to date" value={Math.min(updated, wanted)} max={wanted} />}
      {tone !== "ready" && (
        <>
          <Trouble {...pool} />
          <span class="muted">{message}</span>
        </>
      )}
    </a>
  );
}

interface CardProps {
  readonly title: string;
  readonly count?: number;
  readonly children: readonly VNode[];
}

function Card({ title, children, count = children.length }: CardProps): VNode | false {
  return (
    count > 0 && (
      <section class="card" aria-label={title}>
        <CardHead title={title} count={count} />
        {children}
        {count > children.length && <p class="group muted">and {number(count - children.length)} more</p>}
      </section>
    )
  );
}

export function Groups({ providers, pools, certificates, clusters, now }: FleetView): VNode {
  return (
    <div id="groups" class="column">
      <Card title="Providers">
        {providers.map((provider) => (
          <Provider key={provider.name} {...provider} now={now} />
        ))}
      </Card>
      <Card title="Pools">
        {pools.map((pool) => (
          <Pool key={pool.name} {...pool} />
        ))}
      </Card>
      <Card title="Waiting certificate requests" count={certificates.count}>
        {certificates.oldest.map(({ cluster, name, nodeName, reason, since }) => (
          <div key={`${cluster}/${name}`} class="group">
            <Line left={<strong>{nodeName ?? name}</strong>} right={<Ago at={since} now={now} />} />
            <span class="muted">{`${name} in ${cluster}: ${reason}`}</span>
          </div>
        ))}
      </Card>
      <Card title="Clusters">
        {clusters.map((cluster) => (
          <div key={cluster.name} class="group">
            <Line
              left={<strong>{cluster.name}</strong>}
              right={cluster.tone === "ready" ? <State tone="ready" /> : <Trouble {...cluster} />}
            />
            {cluster.facts.length > 0 && <FactList facts={cluster.facts} />}
          </div>
        ))}
      </Card>
    </div>
  );
}
