export interface JobContext<Update = never> {
  readonly signal: AbortSignal;
  /** Sends a partial result or a progress figure ahead of the answer. */
  emit(update: Update): void;
  /** Await this often in long loops: now and then it lets a cancel in, and throws if one came. */
  yieldIfDue(): Promise<void>;
  /** Moves these buffers with the next message instead of copying them. */
  transfer(...buffers: ArrayBuffer[]): void;
}

/**
 * Every export of these modules is a job, `(input, context) => result`, over data that can be
 * cloned. A job may run on any worker, and again if that worker dies, so it keeps no state but caches.
 */
export const JOB_MODULES = {
  opening: () => import('./jobs/opening'),
  checksums: () => import('./jobs/checksums'),
  scan: () => import('./jobs/scan'),
  heatmap: () => import('./jobs/heatmap'),
  structure: () => import('./jobs/structure'),
  graph: () => import('./jobs/graph'),
  sharing: () => import('./jobs/sharing'),
};

type Modules = {
  [Name in keyof typeof JOB_MODULES]: Awaited<ReturnType<(typeof JOB_MODULES)[Name]>>;
};

/** `module.function`, such as `heatmap.tiles`. */
export type JobName = {
  [Name in keyof Modules]: `${Name}.${keyof Modules[Name] & string}`;
}[keyof Modules];

type JobOf<Name> = Name extends `${infer Module extends keyof Modules}.${infer Export}`
  ? Modules[Module][Export & keyof Modules[Module]]
  : never;

export type JobInput<Name> =
  JobOf<Name> extends (input: infer Input, context: never) => unknown ? Input : never;

export type JobResult<Name> =
  JobOf<Name> extends (...args: never) => infer Result ? Awaited<Result> : never;

export type JobUpdate<Name> =
  JobOf<Name> extends (input: never, context: JobContext<infer Update>) => unknown ? Update : never;
