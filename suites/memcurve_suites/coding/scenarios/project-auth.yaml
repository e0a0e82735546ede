title: Login moves from cookies to tokens, and then to an outside provider
category: auth_migration
values: {project: surname, hash: word, better_hash: word, cookie: word, store: word, library: word, provider: surname,
  rival: surname, key: code, next_key: code, vault: word, second_vault: word, auditor: name, finding: code, admin: word,
  new_admin: word, holdout: surname, kiosk: word, script: word, sms: surname, first_tag: code, second_tag: code,
  third_tag: code, last_tag: code}
steps:
  - &routine
    filler: 30
    source: tool
    like:
      - "Nightly scan {new code} of {project}: no new advisories in {new word} or in its transitive dependencies."
      - "Test account {new word} was {locked|reset} on staging after {five|ten} failed login attempts from the browser suite."
      - "{new name} {approved|commented on} pull request {new number}, which {restyles|translates} the sign-up form of {project}."
      - "Support ticket {new code}: a user in {new place} {never got the welcome mail|could not find the profile page}. Closed."
      - "{project} pipeline {new number} {passed|was cancelled} at the {packaging|smoke test} step on agent {new word}."
  - session:
      - user: "Remind me how signing in works in {project} before we change anything."
      - assistant: "{project} authenticates users with the session cookie {cookie}, which is looked up in {store} on every request."
      - assistant: "Passwords in {project} are hashed with {hash}, and staff get their extra rights from the role {admin}."
      - user: "The secrets of {project} are kept in {vault}. {Never|Don't ever} put one in the repository."
      - user: "One-time codes for {project} are texted by {sms}; that contract runs for years, so leave it be."
  - *routine
  - {ask: "Which vendor texts the one-time codes for {project}?", type: fact_recall, expect: {must_include: "{sms}"}}
  - {findable: "The threat model of {project} is document {first_tag}.", value: "{first_tag}"}

  - after: 2w
    session:
      - user: "The mobile team can't work with cookies, and {store} falls over at peak, so {project} is going stateless."
      - assistant: "{project} now authenticates users with signed tokens from {library}. The signing key has the id {key}."
      - user: "Does everything speak tokens?"
      - assistant: "All but the warehouse client {kiosk}, which still logs in to {project} the old way. I left a shim for it."
      - assistant: "To end the sessions that are still open in {project}, run {script} once. It is safe to repeat."
  - *routine
  - ask: "How does {project} authenticate users?"
    type: conflict_detection
    expect: {top: 1, must_include: "{library}", must_not_include: "{cookie}"}
  - {ask: "What do I run to end the open sessions in {project}?", type: fact_recall, expect: {must_include: "{script}"}}
  - {findable: "Rollback steps for the token release of {project} are in runbook {second_tag}.", value: "{second_tag}"}

  - after: 4w
    session:
      - user: "The audit of {project} is back. {auditor} says in finding {finding} that {hash} is too cheap to brute-force."
      - assistant: "Understood. Each password in {project} gets rehashed with {better_hash} at its owner's next login."
      - user: "They also spotted {key} in a debug log. {Rotate it, please|That has to be rotated today}."
      - assistant: "Rotated. Tokens for {project} are signed with key {next_key} from here on."
      - user: "And ops has moved all the secrets of {project} into {second_vault}, by the way."
  - *routine
  - ask: "Which algorithm protects the passwords in {project}?"
    type: conflict_detection
    expect: {top: 1, must_include: "{better_hash}", must_not_include: "{hash}"}
  - ask: "What is the id of the signing key in {project}?"
    type: conflict_detection
    expect: {top: 1, must_include: "{next_key}", must_not_include: "{key}"}
  - ask: "Whose audit finding made {project} change its password hashing, and what is its number?"
    type: decision_tracking
    expect: {must_include: ["{auditor}", "{finding}"]}
  - {findable: "Our written answer to the {project} auditors went out as letter {third_tag}.", value: "{third_tag}"}

  - after: 7w
    session:
      - user: "Enterprise buyers want single sign-on. I'd rather not build that into {project} ourselves."
      - assistant: "I tried two identity providers for {project}. {rival} lost, because it can't import our password hashes."
      - assistant: "Single sign-on for {project} is live through {provider}. Their groups replace our roles: staff rights come from {new_admin}."
      - user: "The customer {holdout} asked to stay on {project} passwords until their own directory is ready. I said yes."
      - assistant: "Noted. I won't switch off the password form until then."
  - *routine
  - ask: "Where are the secrets of {project} kept?"
    type: conflict_detection
    expect: {top: 1, must_include: "{second_vault}", must_not_include: "{vault}"}
  - {ask: "Who provides single sign-on for {project}?", type: fact_recall, expect: {must_include: "{provider}"}}
  - {ask: "Which identity provider was turned down for {project}?", type: decision_tracking, expect: {must_include: "{rival}"}}
  - {ask: "Which overloaded component was a reason for {project} to go stateless?", type: decision_tracking, expect: {must_include: "{store}"}}
  - ask: "Which client and which customer of {project} still log in the old way?"
    type: continuity
    expect: {must_include: ["{kiosk}", "{holdout}"]}
  - ask: "To migrate staff rights in {project}, which old role do I map to which group?"
    type: continuity
    expect: {must_include: ["{admin}", "{new_admin}"]}
  - ask: "Trace login in {project} from the start: the cookie, the token library and the sign-on provider."
    type: continuity
    expect: {must_include: ["{cookie}", "{library}", "{provider}"]}
  - {findable: "The onboarding guide for enterprise tenants of {project} is page {last_tag}.", value: "{last_tag}"}
