import * as Type from "typebox";
import { closed, count, duration, flag, name, oneOf, text, textList, textMap, textOrInteger } from "./common.ts";
import type { TemplateSpec } from "./host.ts";
import { windows } from "./windows.ts";

const requirement = closed({
  key: text("The label."),
  operator: oneOf(["In", "NotIn", "Exists", "DoesNotExist"], "How the label is compared."),
  values: Type.Optional(textList("The values, for In and NotIn.")),
});

const labelSelector = closed(
  {
    matchLabels: Type.Optional(textMap("Labels that a host must have.")),
    matchExpressions: Type.Optional(Type.Array(requirement, { description: "Further conditions on its labels." })),
  },
  "Which Available physical hosts the pool may claim.",
);

const spread = closed(
  {
    locations: Type.Optional(textList("Cloud pools: the locations to spread over.")),
    hosts: flag("Cloud pools: keep members on different physical machines, in placement groups of ten. Default false."),
    label: Type.Optional(text("Physical pools: the Host label to spread over, such as a rack.")),
  },
  "Keep members evenly spread.",
);

const repair = closed(
  {
    after: duration("How long a member is unhealthy before it is rebooted, and again before it is replaced."),
    maxUnhealthy: Type.Optional(
      count("Repair stops while more are unhealthy. Default: 1, or a fifth of the pool if more."),
    ),
    quarantineAfter: Type.Optional(count("Failures of one physical server before it is set aside. Default 2.", 1)),
  },
  "Repair unhealthy members. Off unless set.",
);

const readiness = closed(
  {
    port: count("The TCP port that has to accept a connection.", 1, 65_535),
    path: Type.Optional(
      text("A path that has to answer an HTTP GET on that port with a status below 400.", {
        pattern: "^/[!-~]*$",
        title: "a path that starts with '/' and has no spaces",
      }),
    ),
  },
  "How to tell that a new member works. Without it or `node`, a rolling update counts against maxDestroy.",
);

const autoscaling = closed(
  {
    min: count("The fewest members."),
    max: count("The most members, apart from the surge of an update."),
    resources: Type.Optional(
      textMap('What a new Node offers pods, where the provider cannot tell, such as `nvidia.com/gpu: "1"`.', {
        pattern: "^[0-9]{1,15}(\\.[0-9]{1,3})?(m|k|[MGTP]|[KMGTP]i)?$",
        title: "a quantity such as 4, 3500m or 16Gi",
      }),
    ),
  },
  "Let cluster-autoscaler set the size, in place of `replicas`.",
);

const adoptee = closed({
  name: name("The member's name: the server's and its Node's."),
  serverId: textOrInteger("The provider's id of the server."),
});

/** The longest pool name that leaves room for a member's suffix. */
export const longestPoolName = 57;

/** All but `template`, whose schema depends on the providers. */
export const hostPoolFields = {
  replicas: Type.Optional(count("How many members. Left out: as many as it has, and at least one.")),
  autoscaling: Type.Optional(autoscaling),
  hostSelector: Type.Optional(labelSelector),
  strategy: Type.Optional(
    oneOf(
      ["RollingUpdate", "OnDelete"],
      "OnDelete replaces an outdated member only when asked. Default RollingUpdate.",
    ),
  ),
  maxSurge: Type.Optional(count("Extra members during an update. Default 1, or 0 where no spare host exists.")),
  maxUnavailable: Type.Optional(count("Members that may be out during an update. Default 0, or 1 without surge.")),
  minReadySeconds: Type.Optional(count("How long a member is Ready before it counts as available. Default 0.")),
  windows,
  maxAge: Type.Optional(
    text("Replace each member once its system is this old, so that it takes up what the image's name stands for now.", {
      pattern: "^([0-9]+(m|h|d))+$",
      title: "a duration such as 30d or 36h",
    }),
  ),
  reuseHosts: flag("Physical pools: an update reinstalls each member on the same host, under the same name."),
  spread: Type.Optional(spread),
  readiness: Type.Optional(readiness),
  repair: Type.Optional(repair),
  paused: flag("Neither scale, update nor repair. Default false."),
  adopt: Type.Optional(Type.Array(adoptee, { description: "Cloud pools: running servers to take over as members." })),
  previousName: Type.Optional(name("The name that this pool had before. Its members are marked anew and kept.")),
  deletionPolicy: Type.Optional(
    oneOf(["Retain", "Delete"], "What removing this pool does to its members' servers. Default Retain."),
  ),
};

export const templateMetadata = closed({ labels: Type.Optional(textMap("Labels for the members of a cloud pool.")) });

export type Autoscaling = Type.Static<typeof autoscaling>;
export type LabelSelector = Type.Static<typeof labelSelector>;
export type ReadinessCheck = Type.Static<typeof readiness>;
export type HostPoolSpec = Type.Static<Type.TObject<typeof hostPoolFields>> & {
  template: { metadata?: Type.Static<typeof templateMetadata>; spec: TemplateSpec };
};
