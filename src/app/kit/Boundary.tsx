import type { ReactNode } from 'react';
import { ErrorBoundary, type FallbackProps } from 'react-error-boundary';
import { toScopeError } from '../../model/errors';
import { Button } from './controls';
import { Loading } from './lazy';
import { Placeholder } from './panels';

function Failure({ error, resetErrorBoundary }: FallbackProps): ReactNode {
  return (
    <Placeholder state="error" title="This panel could not be drawn">
      {toScopeError(error).message}{' '}
      <Button look="link" onClick={resetErrorBoundary}>
        Try again
      </Button>
    </Placeholder>
  );
}

interface BoundaryProps {
  /** A change in any of these gives a failed panel another try. */
  readonly resetKeys?: unknown[];
  readonly loading?: ReactNode;
  readonly children: ReactNode;
}

/** Keeps a panel's failure, and its wait for its code, from the rest of the page. */
export function Boundary({ resetKeys, loading, children }: BoundaryProps): ReactNode {
  return (
    <ErrorBoundary FallbackComponent={Failure} resetKeys={resetKeys}>
      <Loading value={loading}>{children}</Loading>
    </ErrorBoundary>
  );
}
