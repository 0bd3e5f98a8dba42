import "./theme.css";
import "./parts/parts.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { watchConnection } from "./api/connection.ts";
import { signInFromLink } from "./api/session.ts";
import { App } from "./shell/app.tsx";

signInFromLink();
watchConnection();
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
