import type { OperationName } from '../../model/operations';
import type { DerivedValues } from '../../model/tensor';
import { crop } from './crop';
import { difference } from './difference';
import type { Operation } from './operation';
import { reshape } from './reshape';
import { transpose } from './transpose';

const OPERATIONS: { readonly [Name in OperationName]: Operation<Name> } = {
  crop,
  difference,
  reshape,
  transpose,
};

export const operationOf = ({ op }: DerivedValues): Operation<OperationName> =>
  OPERATIONS[op] as Operation<OperationName>;
