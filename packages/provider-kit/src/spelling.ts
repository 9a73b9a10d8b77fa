import { sameData } from "@hostwright/core";

/** For `canonical`: the block without the fields that say only their default. */
export function withoutDefaults<Block extends object>(block: Block, defaults: Partial<Block>): Block {
  const said = Object.entries(block).filter(
    ([field, value]) => value !== undefined && !sameData(value, defaults[field as keyof Block]),
  );
  return Object.fromEntries(said) as Block;
}

/** For `aliases`: the id of each of these names, and the name of each id. */
export function bothWays(
  items: readonly { readonly id: string | number; readonly name: string }[],
): Record<string, string | number> {
  return Object.fromEntries(
    items.flatMap(({ id, name }) => [
      [name, id],
      [id, name],
    ]),
  );
}
