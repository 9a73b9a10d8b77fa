import type { Firmware } from "./firmware.ts";
import { action, type Json, type Resource } from "./redfish.ts";

/** Redfish's update service, which all of the rack's systems share. A request names its system if there are several. */
export class UpdateService {
  readonly #tasks: Record<string, Resource> = {};
  readonly #find: (system: string | undefined) => Firmware | undefined;

  constructor(find: (system: string | undefined) => Firmware | undefined) {
    this.#find = find;
  }

  resources(): Record<string, Resource> {
    return {
      UpdateService: { read: { ServiceEnabled: true, Actions: action("UpdateService", "UpdateService.SimpleUpdate") } },
      "UpdateService/Actions/UpdateService.SimpleUpdate": { begin: (body) => this.#update(body) },
      ...this.#tasks,
    };
  }

  async #update({ ImageURI, Targets }: Json): Promise<string> {
    const firmware = this.#find((Targets as string[] | undefined)?.[0]?.split("/").at(-1));
    if (!firmware) throw new Error("There is no such system");
    const refusal = {
      MessageId: "Update.1.0.VerificationFailed",
      Message: "The image is not signed",
      Severity: "Critical",
    };
    const read = await firmware.flash(String(ImageURI)).then(
      () => ({ TaskState: "Completed", TaskStatus: "OK", Messages: [] }),
      () => ({ TaskState: "Exception", TaskStatus: "Critical", Messages: [refusal] }),
    );
    const path = `TaskService/Tasks/${Object.keys(this.#tasks).length + 1}`;
    this.#tasks[path] = { read };
    return path;
  }
}
