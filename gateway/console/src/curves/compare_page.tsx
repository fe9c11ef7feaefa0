import { link, route } from "../router";
import { Title } from "../ui/states";
import { count } from "../words";
import { Curves } from "./curves";

export function ComparePage() {
  const ids = [...new Set(route.value.query.getAll("id"))];
  return (
    <>
      <div class="heading">
        <div>
          <Title text={`Compare ${count(ids.length, "experiment")}`} />
          <p class="muted">Drag across a chart to zoom in, and double-click to zoom out.</p>
        </div>
        <a class="button" href={link("", { tick: ids })}>
          Choose others
        </a>
      </div>
      <Curves ids={ids} compares />
    </>
  );
}
