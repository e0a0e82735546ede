import pytest
from pydantic import ValidationError

from memcurve_workloads.opening import FileOptions
from tests.workloads.files.samples import all_questions, gold, history


def test_a_renamed_column_displaces_the_one_that_has_its_name(load):
    workload = load(
        "Body,text,Role,source\nhello,x,assistant,crm\n",
        "ask,rows\nWhat?,1\n",
        columns={"text": "body", "source": "ROLE"},
        question_columns={"question": "ask", "evidence": "rows"},
    )
    assert [(event.text, event.source) for event in history(workload)] == [("hello", "assistant")]
    assert gold(all_questions(workload)[0]) == [0]
    assert workload.provenance.repairs['values in the events\' column "source", ignored'] == 1


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (["body\na\n"], {}, "options: {columns: {text: NAME}}"),
        (['{"body": "a"}'], {}, "options: {columns: {text: NAME}}"),
        (["text\na\n", "ask,evidence\nWhat?,1\n"], {}, "options: {question_columns: {question: NAME}}"),
        (["text\na\n", "question,rows\nWhat?,1\n"], {}, "options: {question_columns: {evidence: NAME}}"),
        (["text,who\na,b\n"], {"columns": {"agent": "woh"}}, 'line 1: options.columns.agent is "woh"'),
        (['{"text": "a", "who": "b"}'], {"columns": {"agent": "woh"}}, 'options.columns.agent is "woh"'),
        (['{"role": "user", "content": "a"}'], {"columns": {"agent": "woh"}}, 'options.columns.agent is "woh"'),
        (['{"role": "user", "content": "a"}'], {"columns": {"id": "key"}}, "options.columns.id does not apply"),
        (["text\na\n"], {"question_sheet": "Asked"}, "Give it with --questions"),
    ],
)
def test_a_missing_column_or_an_idle_option_is_refused_with_the_remedy(refusal, files, options, message):
    assert message in refusal(*files, **options)


@pytest.mark.parametrize("columns", [{"body": "text"}, {"text": " "}, {"agent": "who", "session": "Who"}])
def test_a_map_that_cannot_be_meant_is_refused(columns):
    with pytest.raises(ValidationError):
        FileOptions(columns=columns)
