import { lazy, type ReactNode, Suspense } from "react";
import { Link, Route, Switch } from "wouter";
import { ClusterPage } from "../cluster/page.tsx";
import { FleetPage } from "../fleet/page.tsx";
import { PageHeading } from "../parts/layout.tsx";
import { Loading } from "../parts/loaded.tsx";
import { ApprovalsPage } from "../plan/approvals.tsx";
import { PlanPage } from "../plan/page.tsx";
import { TasksetsPage } from "../taskset/list.tsx";
import { TasksetPage } from "../taskset/page.tsx";

// The editor is larger than all the rest.
const FilePage = lazy(async () => ({ default: (await import("../file/page.tsx")).FilePage }));

export const Pages = (): ReactNode => (
  <Switch>
    <Route path="/" component={FleetPage} />
    <Route path="/clusters/:account/:region/:name">
      {({ account, region, name }) => <ClusterPage place={{ account, region, name }} />}
    </Route>
    <Route path="/clusters/:account/:region/:name/file">
      {({ account, region, name }) => (
        <Suspense fallback={<Loading what="the editor" />}>
          <FilePage place={{ account, region, name }} />
        </Suspense>
      )}
    </Route>
    <Route path="/approvals" component={ApprovalsPage} />
    <Route path="/plans/:id">{({ id }) => <PlanPage id={id} />}</Route>
    <Route path="/tasksets" component={TasksetsPage} />
    <Route path="/tasksets/:id">{({ id }) => <TasksetPage id={id} />}</Route>
    <Route>
      <PageHeading title="There is no such page">
        <Link href="/">Go to the fleet</Link>
      </PageHeading>
    </Route>
  </Switch>
);
