import { blockOf, type Clock, type HostPool, type MachineSize, minute, sameData } from "@hostwright/core";
import { fail, fault, messageOf, ok, type Result } from "@hostwright/errors";
import { Alarm } from "../alarm.ts";
import type { Link } from "./link.ts";

async function ask(link: Link, block: object): Promise<Result<MachineSize>> {
  const session = await link.session;
  if (!session.ok) return session;
  if (!("sizeOf" in session.value) || !session.value.sizeOf) return ok({});
  return session.value.sizeOf(block).catch((error: unknown) => fail(fault("Transient", "find type", messageOf(error))));
}

/** The size of a cloud pool's type of server. It is asked for once, and again when the template changes. */
export class TypeSize {
  readonly #clock: Clock;
  readonly #changed: () => void;
  readonly #retry: Alarm;
  #question: { readonly link: Link; readonly block: object } | undefined;
  #answer: Result<MachineSize> | undefined;

  constructor(clock: Clock, changed: () => void) {
    this.#clock = clock;
    this.#changed = changed;
    this.#retry = new Alarm(clock, () => void this.#ask());
  }

  get pending(): boolean {
    return this.#question !== undefined && this.#answer === undefined;
  }

  /** Undefined until there is an answer. */
  of({ spec }: HostPool, link: Link | undefined): Result<MachineSize> | undefined {
    if (!spec.autoscaling || link?.provider.kind !== "cloud") return this.forget();
    const block = blockOf(spec.template.spec, link.provider);
    if (link !== this.#question?.link || !sameData(block, this.#question.block)) {
      this.forget();
      this.#question = { link, block };
      void this.#ask();
    }
    return this.#answer;
  }

  forget(): undefined {
    this.#question = undefined;
    this.#answer = undefined;
    this.#retry.set();
  }

  async #ask(): Promise<void> {
    const question = this.#question;
    const answer = question && (await ask(question.link, question.block));
    if (!answer || question !== this.#question) return;
    this.#answer = answer;
    if (!answer.ok) this.#retry.set(this.#clock.now() + (answer.fault.class === "InvalidSpec" ? 15 : 1) * minute);
    this.#changed();
  }
}
