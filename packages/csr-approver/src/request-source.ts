import type { SigningRequest } from "./facts.ts";

export interface RequestListener {
  /** A new request or a new version of one, decided or not. */
  onPut(request: SigningRequest): void;
  onRemove(request: SigningRequest): void;
}

export interface Answer {
  readonly type: "Approved" | "Denied";
  readonly reason: string;
  readonly message: string;
}

export type AnswerOutcome =
  | { readonly kind: "written" }
  /** The request changed or went away first. The source tells the listener how. */
  | { readonly kind: "superseded" }
  /** It may or may not have been written. */
  | { readonly kind: "failed"; readonly message: string };

/** Where requests come from and where answers go. One source serves one approver. */
export interface RequestSource {
  /** Tells of the requests that exist, all in one go, and then of each change. Returns how to stop. */
  subscribe(signerNames: readonly string[], listener: RequestListener): () => void;
  answer(request: SigningRequest, answer: Answer): Promise<AnswerOutcome>;
}

export interface MemoryRequests extends RequestSource {
  file(request: SigningRequest): void;
  answerTo(request: SigningRequest): Answer | undefined;
}

/** Requests without a cluster, for demos and tests. */
export function memoryRequests(): MemoryRequests {
  const requests = new Map<string, SigningRequest>();
  const answers = new Map<string, Answer>();
  let subscriber: RequestListener | undefined;

  function file(request: SigningRequest): void {
    requests.set(request.uid, request);
    subscriber?.onPut(request);
  }

  return {
    file,
    answerTo: ({ uid }) => answers.get(uid),
    subscribe(_signerNames, listener) {
      subscriber = listener;
      for (const request of requests.values()) listener.onPut(request);
      return () => {
        subscriber = undefined;
      };
    },
    async answer(request, answer) {
      if (requests.get(request.uid)?.state !== "pending") return { kind: "superseded" };
      answers.set(request.uid, answer);
      file({ ...request, state: answer.type === "Approved" ? "approved" : "closed" });
      return { kind: "written" };
    },
  };
}
