/** A member of etcd, and the control plane that runs beside it. */
export interface Member {
  readonly id: string;
  readonly name: string;
  readonly serverId: string;
  /** Tells this system from a later one on the same server. */
  userData: string;
  /** Its API server's. */
  readonly version: string;
  readonly joinedAt: number;
  /** Until then it has no name in etcd's list. */
  readonly startsAt: number;
  /** When kubeadm makes a voter of it, if it is up. */
  readonly votesAt: number;
  learner: boolean;
}

/** etcd's membership. Like the real one, it agrees to a removal that costs it its quorum. */
export class Etcd {
  members: Member[] = [];
  /** How many there have ever been. */
  added = 0;
  readonly alarms = new Set<string>();
  /** Members whose etcd has crashed, on a machine that runs. */
  readonly crashed = new Set<string>();
  readonly #runs: (member: Member) => boolean;
  #leader: Member | undefined;

  /** @param runs Whether a member's machine is up. */
  constructor(runs: (member: Member) => boolean) {
    this.#runs = runs;
  }

  get voters(): Member[] {
    return this.members.filter(({ learner }) => !learner);
  }

  isUp(member: Member): boolean {
    return this.#runs(member) && !this.crashed.has(member.id);
  }

  hasQuorum(isUp = (member: Member): boolean => this.isUp(member)): boolean {
    const { voters } = this;
    return voters.filter(isUp).length > voters.length / 2;
  }

  /** One that is lost is followed by the oldest that is up. */
  get leader(): Member | undefined {
    const up = this.hasQuorum() ? this.voters.filter((member) => this.isUp(member)) : [];
    if (!this.#leader || !up.includes(this.#leader)) this.#leader = up[0];
    return this.#leader;
  }

  set leader(member: Member) {
    this.#leader = member;
  }

  named(name: string): Member | undefined {
    return this.members.find((member) => member.name === name);
  }

  add(member: Omit<Member, "id">): Member {
    const added = { ...member, id: `${2n ** 63n + BigInt(++this.added)}` };
    this.members.push(added);
    return added;
  }

  remove(id: string): void {
    this.members = this.members.filter((member) => member.id !== id);
  }
}
