"""The conformance check: which of the contract's rules a running service keeps. It never judges relevance."""

from contextlib import closing

from memcurve_contract.check import optional, required
from memcurve_contract.check.service import (
    PROBE_LIMIT_S,
    BrokenError,
    CallFailedError,
    Rule,
    RuleResult,
    Service,
    SkippedError,
)
from memcurve_contract.check.side_by_side import side_by_side
from memcurve_contract.check.transport import Transport, UnreachableError
from memcurve_contract.routes import ROUTES

RULES = {
    rule.name: rule
    for rule in (
        required.info,
        required.store,
        optional.settle,
        required.retrieve,
        required.snapshot_size,
        required.clear,
        required.isolation,
        required.store_then_find,
        required.keeps_nothing,
        required.unknown_agent,
        required.same_id,
        required.at_most_k,
        required.hit_ids,
        required.hit_text,
        required.time_is_no_cut_off,
        required.clear_empties,
        required.clear_reuse,
        required.clear_only_one,
        required.size_scope,
        optional.undeclared,
        optional.idempotent,
        optional.consolidate,
        optional.filtered,
        optional.count,
        optional.listed,
        optional.forget,
        optional.explain,
        optional.receipts,
        optional.history,
        optional.audit,
        # These are the likeliest to bring a service down, so the rules above go first.
        side_by_side,
        required.unknown_fields,
        required.null_lists,
        required.field_values,
        required.any_text,
        required.max_batch,
        required.bad_request,
        required.problem_documents,
        required.retry_after,
        required.server_timing,
    )
}


def check_service(url: str, token: str | None = None) -> list[RuleResult]:
    """A finding for every rule. Raises UnreachableError if nothing answers, or `url` is no http(s) URL."""
    with closing(Transport(url, token)) as transport:
        if failure := transport.send("info", None, PROBE_LIMIT_S).failure:
            raise UnreachableError(f"{url}: GET /v1/info got {failure}. Start the service, or correct the URL.")
        service = Service(transport)
        findings: dict[str, RuleResult] = {}
        try:
            for rule in RULES.values():
                for finding in _try(rule, service, {name for name in findings if findings[name].verdict == "broken"}):
                    findings[finding.rule] = finding
                    if finding.verdict == "broken" and finding.rule in ROUTES:
                        service.failed_routes.add(finding.rule)
        finally:
            service.clean_up()
    return [findings[name] for name in RULES]


def _try(rule: Rule, service: Service, broken: set[str]) -> list[RuleResult]:
    """The rule's finding and, if an ordinary call failed under it, the finding for that call's route."""
    try:
        for needed in ("info", *rule.needs):
            if needed in broken:
                raise SkippedError(f"It needs the rule {needed}, which is broken.")
        rule.attempt(service)
    except SkippedError as reason:
        return [RuleResult(rule.name, rule.statement, "skipped", str(reason))]
    except BrokenError as fault:
        if isinstance(fault, CallFailedError) and fault.route not in (rule.name, *rule.strains):
            return [
                RuleResult(fault.route, RULES[fault.route].statement, "broken", str(fault)),
                RuleResult(rule.name, rule.statement, "skipped", f"It needs the rule {fault.route}, which is broken."),
            ]
        return [RuleResult(rule.name, rule.statement, "broken", str(fault))]
    return [RuleResult(rule.name, rule.statement, "held")]
