export { widenBf16, widenF16 } from '../../../values/assembly/halves';
export { columnSums } from './columns';
export { clearNonFinite, steps, sumsOfPair } from './deltas';
export { results } from './lanes';
export { sums, sumsOfFinite } from './statistics';
