import { backend } from '../state/session';

/** Starts the workers and fetches what any file will need, while the user is still choosing one. */
export function preload(): void {
  const { pool } = backend;
  const onEachWorker = (job: () => Promise<unknown>): Promise<unknown>[] =>
    Array.from({ length: pool.width }, job);
  const pending = [
    import('../views/tensor/TensorView'),
    import('../views/tensor/TensorInspector'),
    import('../views/overview/OverviewView'),
    import('../views/details/CheckpointDetails'),
    import('../views/timeline/Timeline'),
    ...onEachWorker(() => pool.run('heatmap.warm', undefined)),
  ];
  // A failure here comes back, with its message, when the thing is really needed.
  void Promise.allSettled(pending);
}
