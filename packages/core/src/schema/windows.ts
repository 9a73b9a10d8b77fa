import * as Type from "typebox";
import { closed, duration, text } from "./common.ts";

const window = closed({
  schedule: text("When it opens, as a cron expression: minute, hour, day of month, month and day of week.", {
    pattern: "^(@[a-z]+|[^ :]+( +[^ :]+){4})$",
    title: "a cron expression of five fields, such as '0 2 * * sat'",
    maxLength: 200,
  }),
  duration: duration("How long it stays open."),
  timeZone: Type.Optional(text("The schedule's IANA time zone, such as Europe/Berlin. Default UTC.")),
});

export const windows = Type.Optional(
  Type.Array(window, {
    minItems: 1,
    description:
      "Maintenance windows. Outside them, no update that stops or replaces a server begins. Default: always.",
  }),
);

export type MaintenanceWindow = Type.Static<typeof window>;
