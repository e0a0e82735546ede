"""How notes and questions are worded. Every template of a form says the same thing, with the same fields."""

import re
from itertools import product
from typing import NamedTuple

from memcurve_contract.wire import Source


class Templates(NamedTuple):
    en: tuple[str, ...]
    pt: tuple[str, ...]


def parse_templates(table: str, *, as_noted: bool = False) -> Templates:
    """`table` has the English templates, one a line, then a blank line, then the Portuguese ones.

    A service's client is put in other words than the notes', unless `as_noted`.
    """
    wording = "" if as_noted else "_reworded"
    tables = (
        re.sub(r"\{(service|upstream)\}", rf"{{\1.{language}{wording}}}", lines)
        for language, lines in zip(Templates._fields, table.strip().split("\n\n"), strict=True)
    )
    en, pt = (tuple(" ".join(line.split()) for line in lines.splitlines()) for lines in tables)
    return Templates(en, pt)


class NoteForm(NamedTuple):
    source: Source
    templates: Templates


_ASIDES_EN = (
    "Noted for later.",
    "Worth keeping in mind.",
    "Copied into my journal.",
    "Nothing else to do here today.",
    "This came up during standup.",
    "Writing it here before I forget.",
    "Moving on to the next thing.",
)
_ASIDES_PT = (
    "Anotado para depois.",
    "Vale a pena lembrar.",
    "Copiei para o meu diário.",
    "Nada mais a fazer aqui hoje.",
    "Isso foi comentado pela manhã.",
    "Anoto antes que eu esqueça.",
    "Sigo para a próxima tarefa.",
)


def _form(source: Source, table: str) -> NoteForm:
    """Each template may end with any aside."""
    en, pt = (
        tuple(f"{template} {aside}" for template, aside in product(templates, asides))
        for templates, asides in zip(parse_templates(table, as_noted=True), (_ASIDES_EN, _ASIDES_PT), strict=True)
    )
    return NoteForm(source, Templates(en, pt))


# fmt: off
NOTE_FORMS = {
    "attribute": _form("tool", """
        Checked the inventory: the {attribute.en} of {service} is {value}.
        The manifest of {service} gives {value} as its {attribute.en}.
        Looked up {service} in the catalogue, and its {attribute.en} is {value}.

        Conferi o inventário: {attribute.pt} de {service} é {value}.
        O manifesto indica que {attribute.pt} de {service} é {value}.
        Procurei {service} no catálogo, e {attribute.pt} é {value}."""),
    "owner": _form("user", """
        {person} is the owner of {service} and approves its changes.
        The owner of {service} is {person}, so design questions go there.
        Ownership is settled: {person} owns {service}, code and budget alike.

        {person} é responsável por {service} e aprova as suas mudanças.
        Quem responde por {service} é {person}, inclusive em dúvidas de projeto.
        Ficou definido que {person} é responsável por {service}."""),
    "owner_again": _form("assistant", """
        As noted before, {person} is still the owner of {service}.
        A reminder to myself that the owner of {service} remains {person}.

        Como já foi dito, {person} continua responsável por {service}.
        Um lembrete: quem responde por {service} ainda é {person}."""),
    "member": _form("system", """
        The staff directory lists {person} as a member of team {team}.
        {person} works in team {team}, going by the org chart.
        Team {team} counts {person} among its permanent members.

        O cadastro de pessoal mostra que {person} faz parte da equipe {team}.
        {person} trabalha na equipe {team}, conforme o organograma.
        A equipe {team} tem {person} entre os seus integrantes."""),
    "pager": _form("system", """
        Team {team} can be reached on pager {pager} at any hour.
        Urgent escalations for team {team} go to pager {pager}.

        A equipe {team} atende pelo pager {pager} a qualquer hora.
        Os chamados urgentes da equipe {team} vão para o pager {pager}."""),
    "dependency": _form("tool", """
        Traces show that {service} depends on {upstream} for every request.
        {service} cannot start without {upstream}, on which it depends.
        The only dependency of {service} turns out to be {upstream}.

        Os rastros mostram que {service} depende de {upstream} em toda requisição.
        {service} não inicia sem {upstream}, que é a sua dependência.
        Descobri que a única dependência de {service} é {upstream}."""),
    "setting": _form("system", """
        Configuration applied: {setting} of {service} is set to {value}.
        {service} starts out with {setting} set to {value} in production.
        The first rollout of {service} sets its {setting} to {value}.

        Configuração aplicada: o valor de {setting} em {service} é {value}.
        {service} começa com {setting} definido como {value} em produção.
        A primeira implantação de {service} define {setting} como {value}."""),
    "correction": _form("user", """
        Correction: {setting} of {service} is now {value}, so drop the earlier figure.
        We changed {setting} on {service} to {value} after some tuning.
        Scratch the previous {setting} of {service}; it has been set to {value}.

        Correção: {setting} de {service} agora é {value}; descarte o número anterior.
        Mudamos {setting} em {service} para {value} depois de alguns ajustes.
        Esqueça o valor antigo de {setting} em {service}; passou a ser {value}."""),
    "setting_again": _form("assistant", """
        Confirmed once more that {setting} of {service} stands at {value}.
        No change since the last edit: {service} keeps {setting} at {value}.

        Confirmei mais uma vez que {setting} de {service} continua em {value}.
        Nada mudou desde o último ajuste: {service} mantém {setting} em {value}."""),
    "on_call": _form("system", """
        The rota puts {person} on call for {service} until further notice.
        {person} is on call for {service} and has acknowledged the shift.

        A escala coloca {person} de plantão em {service} até segunda ordem.
        {person} está de plantão em {service} e confirmou o turno."""),
    "handover": _form("user", """
        Change of plan: {person} has taken over on call for {service}.
        The shift was swapped, and {person} is on call for {service} instead.

        Mudança de planos: {person} assumiu o plantão de {service}.
        Houve troca de turno, e o plantão de {service} passou para {person}."""),
    "release": _form("tool", """
        Release {version} of {service} went live on {moment} without trouble.
        On {moment} we shipped release {version} of {service} to production.
        The deploy log has {service} going live with {version} on {moment}.

        A versão {version} de {service} entrou em produção em {moment} sem problemas.
        Em {moment} publicamos a versão {version} de {service} em produção.
        O histórico mostra a versão {version} de {service} implantada em {moment}."""),
    "incident": _form("tool", """
        Incident {incident} was opened on {service} after users said {symptom.en}.
        {service} had an incident, {incident}, in which {symptom.en}.
        Monitoring raised incident {incident} for {service}: {symptom.en}.

        O incidente {incident} foi aberto em {service} após relatos de que {symptom.pt}.
        {service} teve um incidente, {incident}, em que {symptom.pt}.
        O monitoramento abriu o incidente {incident} para {service}: {symptom.pt}."""),
    "incident_again": _form("assistant", """
        Reread the old incident {incident} on {service}, in which {symptom.en}.
        Recap of {incident}, the known incident on {service}: {symptom.en}.

        Reli o antigo incidente {incident} de {service}, em que {symptom.pt}.
        Resumo de {incident}, o incidente já conhecido de {service}: {symptom.pt}."""),
    "cause": _form("assistant", """
        Bisecting showed that commit {commit} caused incident {incident}.
        The postmortem of {incident} names commit {commit} as its cause.

        A investigação mostrou que o commit {commit} causou o incidente {incident}.
        A análise de {incident} aponta o commit {commit} como causa."""),
    "claim": _form("web", """
        According to {witness}, {service} can handle a load of {load}.
        A post on {witness} claims that {service} handles {load}.

        Segundo {witness}, {service} suporta uma carga de {load}.
        Um artigo em {witness} afirma que {service} suporta {load}."""),
    "counterclaim": _form("user", """
        {witness} disputes the published figure and claims {service} handles {load}.
        Sources disagree: according to {witness}, {service} handles a load of {load}.

        {witness} contesta o número publicado e afirma que {service} suporta {load}.
        As fontes divergem: para {witness}, {service} suporta {load}."""),
    "adopted": _form("assistant", """
        We decided to adopt the library {library} for {service}.
        Decision on {service}: the library {library} was adopted after a short test.

        Decidimos adotar a biblioteca {library} em {service} daqui em diante.
        Decisão sobre {service}: a biblioteca {library} foi adotada após um teste."""),
    "rejected": _form("assistant", """
        We decided not to adopt the library {library} for {service}.
        Decision on {service}: the library {library} was never adopted, despite a short test.

        Decidimos não adotar a biblioteca {library} em {service} de modo algum.
        Decisão sobre {service}: a biblioteca {library} nunca foi adotada, apesar de um teste."""),
    "allowed": _form("system", """
        Policy says that {service} is allowed to run on cluster {cluster}.
        {service} may run on cluster {cluster}, as the audit concluded.

        A política diz que {service} pode rodar no cluster {cluster}.
        {service} tem permissão para rodar no cluster {cluster}, concluiu a auditoria."""),
    "barred": _form("system", """
        Policy says that {service} is not allowed to run on cluster {cluster}.
        {service} must never run on cluster {cluster}, as the audit concluded.

        A política diz que {service} não pode rodar no cluster {cluster}.
        {service} nunca deve rodar no cluster {cluster}, concluiu a auditoria."""),
    "case": _form("user", """
        {person} assisted {customer.en} {city.en} who could not {task.en} {place.en}: {symptom.en}.
        Ticket for {person}: {customer.en} {city.en} failed to {task.en} {place.en}, as {symptom.en}.

        {person} atendeu {customer.pt} {city.pt} que não pôde {task.pt} {place.pt}: {symptom.pt}.
        Chamado com {person}: {customer.pt} {city.pt} tentou {task.pt} {place.pt}, mas {symptom.pt}."""),
    "attribute_distractor": _form("assistant", """
        Someone asked about the {attribute.en} of {service}, and I had no answer.
        To do: find out whether anyone has documented the {attribute.en} of {service}.

        Perguntaram qual é {attribute.pt} de {service}, e eu não soube responder.
        Pendência: descobrir se alguém documentou {attribute.pt} de {service}."""),
    "setting_distractor": _form("assistant", """
        The talk about {setting} of {service} was postponed once again.
        Searched the wiki for {service} and {setting}, and found only an empty page.

        A conversa sobre {setting} de {service} foi adiada mais uma vez.
        Procurei {service} e {setting} na wiki e só achei uma página vazia."""),
    "incident_distractor": _form("web", """
        A forum thread mentions {person} and {incident} but gives no details.
        A search for {incident} and {person} returned only broken links.

        Um tópico do fórum cita {person} e {incident}, mas sem detalhes.
        Uma busca por {incident} e {person} só trouxe links quebrados."""),
    "chore": _form("tool", """
        Routine cleanup {job} finished and removed {count} temporary files.
        The scheduled scan {job} went through {count} folders without a warning.
        Housekeeping run {job} compressed {count} old logs and exited normally.

        A limpeza de rotina {job} terminou e removeu {count} arquivos temporários.
        A varredura agendada {job} percorreu {count} pastas sem nenhum aviso.
        A manutenção {job} compactou {count} logs antigos e terminou normalmente."""),
}
# fmt: on


def form_of(role: str) -> NoteForm:
    """Roles that differ only by a number share a form."""
    return NOTE_FORMS[re.sub(r"\d", "", role)]


# fmt: off
QUESTION_FORMS = {
    "attribute": parse_templates("""
        What is the {attribute.en} of {service}?
        Can you tell me the {attribute.en} of {service}?

        Qual é {attribute.pt} de {service}?
        Você sabe qual é {attribute.pt} de {service}?""", as_noted=True),
    "cause": parse_templates("""
        Which commit caused incident {incident}?
        Which commit was the cause of {incident}?

        Qual commit causou o incidente {incident}?
        Qual commit foi a causa de {incident}?"""),
    "owner": parse_templates("""
        Who is the owner of {service}?
        Who owns {service}?

        Quem é responsável por {service}?
        Quem responde por {service}?""", as_noted=True),
    "case": parse_templates("""
        Who helped {customer.en_reworded} {city.en_reworded}, unable to {task.en_reworded} \
        while {place.en_reworded} because {symptom.en_reworded}?
        When {symptom.en_reworded} and {customer.en_reworded} {city.en_reworded} was unable to \
        {task.en_reworded} while {place.en_reworded}, who stepped in?

        Quem ajudou {customer.pt_reworded} {city.pt_reworded} sem meios de {task.pt_reworded} \
        {place.pt_reworded} porque {symptom.pt_reworded}?
        Quando {symptom.pt_reworded} e {customer.pt_reworded} {city.pt_reworded} quis {task.pt_reworded} \
        {place.pt_reworded}, quem prestou auxílio?"""),
    "incident": parse_templates("""
        In which incident on {service} did people complain that {symptom.en_reworded}?
        What is the number of the {service} incident where {symptom.en_reworded}?

        Em qual incidente de {service} reclamaram que {symptom.pt_reworded}?
        Qual é o número do incidente de {service} em que {symptom.pt_reworded}?"""),
    "release_on": parse_templates("""
        Which release of {service} went live on {date}?
        Which version of {service} did we ship on {date}?

        Qual versão de {service} entrou em produção em {date}?
        Qual versão de {service} publicamos em {date}?"""),
    "release_date": parse_templates("""
        At what date and time did release {version} of {service} go live?
        When did we ship {version} of {service}?

        Em que data e hora a versão {version} de {service} entrou em produção?
        Quando publicamos a versão {version} de {service}?"""),
    "release_before": parse_templates("""
        Which release of {service} went live just before {version}?
        Which version of {service} did we last ship before {version}?

        Qual versão de {service} entrou em produção logo antes da {version}?
        Qual foi a última versão de {service} publicada antes da {version}?"""),
    "load": parse_templates("""
        According to {witness}, what load can {service} handle?
        How many req/s does {witness} say {service} handles?

        Segundo {witness}, que carga {service} suporta?
        Quantas req/s {witness} diz que {service} suporta?"""),
    "witness": parse_templates("""
        Who claimed that {service} handles {load}?
        What is the source for {service} handling {load}?

        Quem afirmou que {service} suporta {load}?
        Qual é a fonte da informação de que {service} suporta {load}?"""),
    "setting": parse_templates("""
        What is the current {setting} of {service}?
        What is {setting} of {service} set to at present?

        Qual é o valor atual de {setting} em {service}?
        Quanto vale {setting} de {service} no momento?"""),
    "on_call": parse_templates("""
        Who is currently on call for {service}?
        Who is on call for {service} at the moment?

        Quem está de plantão em {service} atualmente?
        De quem é o plantão de {service} no momento?"""),
    "rejected": parse_templates("""
        Which library did we decide not to adopt for {service}?
        Which library was considered but not adopted for {service}?

        Qual biblioteca decidimos não adotar em {service}?
        Qual biblioteca foi considerada, mas não adotada, em {service}?"""),
    "barred": parse_templates("""
        On which cluster is {service} not allowed to run?
        Which cluster must {service} not run on?

        Em qual cluster {service} não pode rodar?
        Em qual cluster {service} não tem permissão para rodar?"""),
    "incidents": parse_templates("""
        How many incidents has {service} had, and which?
        List and count all the incidents on {service}.

        Quantos incidentes {service} já teve, e quais?
        Liste e conte todos os incidentes de {service}."""),
    "upstream_owner": parse_templates("""
        Who owns the service that {service} depends on?
        Who is the owner of the dependency of {service}?

        Quem é responsável pelo serviço de que {service} depende?
        Quem responde pela dependência de {service}?"""),
    "owner_team": parse_templates("""
        Which team is the owner of {service} a member of?
        In which team does the owner of {service} work?

        De qual equipe faz parte a pessoa responsável por {service}?
        Em qual equipe trabalha quem responde por {service}?"""),
    "owner_pager": parse_templates("""
        Which pager reaches the team of the owner of {service}?
        What is the pager of the team in which the owner of {service} works?

        Qual é o pager da equipe da pessoa responsável por {service}?
        Por qual pager atende a equipe de quem responde por {service}?"""),
}
# fmt: on
