export type Mark =
  | 'opened'
  | 'listed'
  | 'graph-drawn'
  | 'heatmap-drawn'
  | 'heatmap-exact'
  | 'recalled'
  | 'scanned';

/** Benchmarks and tests wait for these. */
export function mark(name: Mark): void {
  performance.mark(`ckptscope:${name}`);
}
