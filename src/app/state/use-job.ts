import { useEffect, useEffectEvent, useState } from 'react';
import type { JobInput, JobName, JobResult } from '../../engine/job';
import type { Lane } from '../../engine/pool';
import { toScopeError, type ScopeError } from '../../model/errors';
import { backend } from './session';

export interface JobState<Result> {
  readonly value?: Result;
  readonly error?: ScopeError;
  /** The last value, whatever its key: show it while loading, and scrubbing does not flicker. */
  readonly latest?: Result;
}

/** Runs a job whenever `key` changes, and cancels the one before. A null input runs nothing. */
export function useJob<Name extends JobName>(
  name: Name,
  key: string,
  input: JobInput<Name> | null,
  lane: Lane = 'view',
): JobState<JobResult<Name>> {
  const [state, setState] = useState<JobState<JobResult<Name>> & { key?: string }>({});
  const start = useEffectEvent((signal: AbortSignal) =>
    input === null ? undefined : backend.pool.run(name, input, { lane, signal }),
  );
  const isWanted = input !== null;
  useEffect(() => {
    if (!isWanted) return undefined;
    const controller = new AbortController();
    start(controller.signal)?.then(
      (value) => controller.signal.aborted || setState({ key, value, latest: value }),
      (error: unknown) =>
        controller.signal.aborted || setState({ key, error: toScopeError(error) }),
    );
    return () => controller.abort();
  }, [key, isWanted]);
  return isWanted && state.key === key ? state : { latest: state.latest };
}
