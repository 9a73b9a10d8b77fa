/** Such as "1 host" or "1,200 hosts". The web page's own code uses it too, so this file imports nothing. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
