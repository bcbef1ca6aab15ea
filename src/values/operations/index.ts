import type { OperationName } from '../../model/operations';
import type { DerivedValues } from '../../model/tensor';
import { product, rescaleRows, sum } from './arithmetic';
import { crop } from './crop';
import { difference } from './difference';
import { matchRows } from './match-rows';
import type { Operation } from './operation';
import { scale, unpack } from './quantised';
import { reshape } from './reshape';
import { regroup } from './rows';
import { transpose } from './transpose';
import { mask, scatter } from './sparse';

const OPERATIONS: { readonly [Name in OperationName]: Operation<Name> } = {
  crop,
  difference,
  mask,
  matchRows,
  product,
  regroup,
  rescaleRows,
  reshape,
  scale,
  scatter,
  sum,
  transpose,
  unpack,
};

export const operationOf = ({ op }: DerivedValues): Operation<OperationName> =>
  OPERATIONS[op] as Operation<OperationName>;

export const isOperation = (name: string): name is OperationName => Object.hasOwn(OPERATIONS, name);
