import "./shell.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Router } from "wouter";
import { newQueryClient } from "../api/queries.ts";
import { useSession } from "../api/session.ts";
import { Frame } from "./frame.tsx";
import { Pages } from "./pages.tsx";
import { SignIn } from "./sign-in.tsx";

function WithCache({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(newQueryClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

export function App(): ReactNode {
  const { token, ended } = useSession();
  return (
    // What one token has read is never shown to the next.
    <WithCache key={token}>
      <Router base="/console">
        {token ? (
          <Frame>
            <Pages />
          </Frame>
        ) : (
          <SignIn ended={ended} />
        )}
      </Router>
    </WithCache>
  );
}
