export { widenBf16, widenF16 } from '../../../values/assembly/halves';
export { clearNonFinite, sumsOfPair } from './deltas';
export { results } from './lanes';
export { sumsOfF32, sumsOfFinite, sumsOfHalves } from './statistics';
