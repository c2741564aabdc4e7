<?xml version="1.0" encoding="UTF-8"?>
{% set errors = problems|length + (1 if summary.cases == 0 else 0) %}
{% set tests = 1 + cards|length + problems|length %}
<testsuites name="plumbline" tests="{{ tests }}" failures="{{ new }}" errors="{{ errors }}" time="{{ summary.seconds }}">
  <testsuite name="plumbline" tests="{{ tests }}" failures="{{ new }}" errors="{{ errors }}" skipped="{{ cards|length - new }}" time="{{ summary.seconds }}">
    <properties>
      <property name="seed" value="{{ summary.seed }}"/>
      <property name="cases" value="{{ summary.cases }}"/>
    </properties>
    <testcase classname="campaign" name="judges cases" time="{{ summary.seconds }}">
      {% if summary.cases == 0 %}
      <error message="no case was judged"/>
      {% endif %}
    </testcase>
    {% for problem in problems %}
    <testcase classname="campaign" name="{{ problem }}">
      <error message="{{ problem }}"/>
    </testcase>
    {% endfor %}
    {% for card in cards %}
    <testcase classname="{{ card.finding.target }}" name="{{ card.finding.id }}">
      {% if card.finding.status == "new" %}
      <failure type="{{ card.finding.kind }}" message="{{ card.finding.message }}">{{ card.report }}</failure>
      {% else %}
      <skipped message="known: {{ card.title }}"/>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
</testsuites>
