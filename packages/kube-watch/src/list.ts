import type { KubeApi, KubeRequest } from "./api.ts";
import { type KubeResult, unanswered } from "./result.ts";

export interface KubeObject {
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly resourceVersion?: string;
  };
}

export type ListRequest = Pick<KubeRequest, "path" | "query" | "timeoutMs" | "urgent" | "signal">;

interface Page<T> {
  readonly metadata?: { readonly resourceVersion?: string; readonly continue?: string };
  readonly items?: readonly T[];
}

/** Hands over each item of a consistent listing, a page at a time, and gives the listing's resourceVersion. */
export async function listEach<T>(
  api: KubeApi,
  request: ListRequest,
  onItem: (item: T) => void,
): Promise<KubeResult<string>> {
  let next: string | undefined;
  for (;;) {
    const page = await api.request<Page<T>>({ ...request, query: { limit: 500, ...request.query, continue: next } });
    if (page.kind !== "ok") return page;
    const { items, metadata } = page.body;
    if (!Array.isArray(items) || !metadata?.resourceVersion) return unanswered(`${request.path} gave no list`);
    for (const item of items) onItem(item);
    next = metadata.continue;
    if (!next) return { ...page, body: metadata.resourceVersion };
  }
}

/** Every item, or a failure: never a part. */
export async function listCollection<T>(api: KubeApi, request: ListRequest): Promise<KubeResult<T[]>> {
  const items: T[] = [];
  const listed = await listEach<T>(api, request, (item) => items.push(item));
  return listed.kind === "ok" ? { ...listed, body: items } : listed;
}
