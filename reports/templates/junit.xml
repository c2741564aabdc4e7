<?xml version="1.0" encoding="UTF-8"?>
{% set errors = problems|length + (1 if cases == 0 else 0) %}
{% set tests = 1 + cards|length + problems|length %}
<testsuites name="plumbline" tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ seconds }}">
  <testsuite name="plumbline" tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ cards|length - failures }}" time="{{ seconds }}">
    <properties>
      <property name="seed" value="{{ seed }}"/>
      <property name="cases" value="{{ cases }}"/>
    </properties>
    <testcase classname="campaign" name="judges cases" time="{{ seconds }}">
      {% if cases == 0 %}
      <error message="no case was judged"/>
      {% endif %}
    </testcase>
    {% for problem in problems %}
    <testcase classname="campaign" name="{{ problem }}">
      <error message="{{ problem }}"/>
    </testcase>
    {% endfor %}
    {% for card in cards %}
    <testcase classname="{{ names[card.finding.target] }}" name="{{ card.finding.id }}">
      <properties>
        {% for name, values in card.facets|items if values %}
        <property name="{{ name }}" value="{{ values|join(', ') }}"/>
        {% endfor %}
      </properties>
      {% if card.fails %}
      <failure type="{{ card.finding.kind }}" message="{{ card.title }}: {{ card.finding.message }}">{{ card.report }}</failure>
      {% elif card.finding.status == "new" %}
      <skipped message="new, of {{ card.finding.priority }} priority: {{ card.title }}"/>
      {% else %}
      <skipped message="{{ card.finding.status }}: {{ card.title }}"/>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
</testsuites>
