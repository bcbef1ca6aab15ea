// Stands in for `model/errors` in the fuzzer's bundle. It sees every error that the product tags,
// with its stack, also those that end as a mere message: a tensor's failure, a skipped file.
import { toScopeError as tag } from '../../src/model/errors.ts';

export * from '../../src/model/errors.ts';

export const internalErrors: unknown[] = [];

export function toScopeError(error: unknown) {
  const tagged = tag(error);
  if (tagged.kind === 'internal') internalErrors.push(error);
  return tagged;
}
