import { createContext, use, useEffect, useState, type ComponentType, type ReactNode } from 'react';
import { useErrorBoundary } from 'react-error-boundary';

/** What stands in for a component whose code is on its way. */
export const Loading = createContext<ReactNode>(null);

/**
 * Like React's `lazy`, for use inside a `Boundary`. That one suspends, and React then holds the
 * content back for 300 ms even when its code is already there.
 */
export function lazy<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  const known: { Component?: ComponentType<Props> } = {};
  return function Lazy(props: Props): ReactNode {
    const [{ Component }, setLoaded] = useState({ ...known });
    const { showBoundary } = useErrorBoundary();
    useEffect(() => {
      if (Component) return;
      load().then(
        (module) => setLoaded(Object.assign(known, { Component: module.default })),
        showBoundary,
      );
    }, [Component, showBoundary]);
    return Component ? <Component {...props} /> : use(Loading);
  };
}
